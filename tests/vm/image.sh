#!/bin/bash
# image.sh bullseye|bookworm|trixie|testing amd64|arm64 DIR
# Builds DIR/root, DIR/root.ext4 and DIR/vmlinuz-X.Y from Debian's packages, unless they are there
# and were built by this very script.
set -euo pipefail
suite=$1 architecture=$2 dir=$3 root=$3/root
here=$(dirname "$0")
stamp=$(cat "$0" "$here"/{boot,../bootstrap,../newcomers}.sh | sha256sum)
[ "$(cat "$dir/stamp" 2>/dev/null)" != "$stamp" ] || exit 0

if [[ $architecture != "$(dpkg --print-architecture)" && -z ${EMULATED-} ]]; then
	EMULATED=1 exec "$here/../foreign.sh" "$dir/../qemu-user" "$0" "$@"
fi

step() {
	echo "image $suite: $* (${SECONDS}s)"
}

packages=(systemd systemd-sysv udev kmod dbus libpam-systemd openssh-server openssh-client cron at
	apparmor auditd e2fsprogs iproute2 mount procps bats jq git rsync python3 nodejs openssl sudo bubblewrap
	make gcc libc6-dev libpam0g-dev libseccomp-dev libcap-dev libinih-dev libjansson-dev libevent-dev
	libsystemd-dev libgit2-dev libbpf-dev libmd-dev libssl-dev libnghttp2-dev libhttp-parser-dev
	libfuse3-dev zlib1g-dev curl ca-certificates)
# An emulated compiler would take an hour, so this machine builds for another architecture.
[ -n "${EMULATED-}" ] || packages+=(clang scdoc debhelper)
export KERNELS=linux-image-cloud-$architecture
case $suite-$architecture in
bookworm-amd64)
	packages+=(selinux-basics selinux-policy-default policycoreutils-python-utils nfs-kernel-server)
	KERNELS+=" linux-image-6.12-cloud-$architecture"
	;;
testing-*) packages+=(rust-coreutils sudo-rs nfs-kernel-server) ;;
esac

bootstrap() {
	local modules version
	# The kernels are only unpacked: with NVMe and ext4 built in, they need no initramfs.
	"$here/../bootstrap.sh" "$suite" "$root" --include="${packages[*]}" --aptopt='APT::Sandbox::User "root"' \
		--architectures="$architecture" --skip=check/qemu \
		--customize-hook='export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG; mkdir "$1/k" && cd "$1/k" &&
			apt-get -qq download $(apt-cache depends --recurse --important $KERNELS | grep "^linux-.*-cloud-") &&
			for deb in *.deb; do dpkg-deb -x $deb x || exit; done'
	mkdir -p "$root/usr/lib/modules"
	for modules in "$root"/k/x/{,usr/}lib/modules/*; do
		[ -d "$modules" ] || continue
		version=${modules##*/}
		cp "$(compgen -G "$modules/vmlinuz" || echo "$root/k/x/boot/vmlinuz-$version")" \
			"$dir/vmlinuz-$(cut -d. -f1,2 <<<"$version")"
		mv "$modules" "$root/usr/lib/modules/"
		chroot "$root" depmod "$version"
	done
	rm -rf "$root/k"
}

# Debian 11's own Linux 6.1 went with its security archive, and its bats is too old for the tests.
borrow() {
	local from=$dir/../bookworm-$architecture
	"$0" bookworm "$architecture" "$from"
	rm -r "$dir"/vmlinuz-* "$root"/usr/lib/modules/*
	cp "$from/vmlinuz-6.1" "$dir"
	(cd "$from/root" && tar -c usr/lib/modules/6.1.* usr/{bin/bats,lib/bats-core,libexec/bats-core}) | tar -x -C "$root"
}

# sshd and PAM stay as Debian ships them. Only what slows a boot under emulation is switched off.
configure() {
	local units=$root/etc/systemd/system unit
	echo guest-host >"$root/etc/hostname"
	printf '127.0.0.1 localhost guest-host\n::1 localhost\n' >"$root/etc/hosts"
	tr -d - </proc/sys/kernel/random/uuid >"$root/etc/machine-id"
	: >"$root/etc/fstab"
	touch "$root/etc/agentjail-test-host" "$root"/{etc,var}/.updated
	mkdir -p "$root"/{src,out} "$units/auditd.service.d"
	for unit in {apt-daily,apt-daily-upgrade,dpkg-db-backup,fstrim,e2scrub_all}.timer getty.target \
		{e2scrub_reap,serial-getty@,ldconfig,modprobe@,selinux-autorelabel-mark}.service \
		systemd-{binfmt,journal-flush,random-seed,update-utmp,update-utmp-runlevel,pstore,firstboot}.service; do
		ln -sf /dev/null "$units/$unit"
	done
	find "$units"/*.wants \( -name 'nfs*' -o -name 'rpc*' \) -delete
	find "$root/etc/apparmor.d" -maxdepth 1 -type f -delete
	printf '[Service]\nExecStartPost=\n' >"$units/auditd.service.d/test.conf"
	install -m 755 "$here/boot.sh" "$root/usr/local/bin/test-boot"
	cat >"$units/test.service" <<-EOF
		[Unit]
		After=ssh.service systemd-logind.service systemd-user-sessions.service apparmor.service auditd.service
		FailureAction=reboot-immediate
		[Service]
		User=root
		SELinuxContext=-unconfined_u:unconfined_r:unconfined_t:s0-s0:c0.c1023
		ExecStart=/bin/bash /usr/local/bin/test-boot
		StandardOutput=journal+console
		IgnoreSIGPIPE=no
	EOF
	ln -sf ../test.service "$units/multi-user.target.wants/"
}

# setfiles needs /proc; through a bind mount it also reaches the mount point itself.
label() {
	sed -i 's/^SELINUX=.*/SELINUX=enforcing/' "$root/etc/selinux/config"
	unshare --mount sh -ec 'mount --bind "$1" "$1/mnt"; mount -t proc proc "$1/proc"
		chroot "$1" sh -c "cd /etc/selinux/default &&
			setfiles -F -m -r /mnt -c policy/policy.* contexts/files/file_contexts /mnt"' - "$root"
}

rm -rf --one-file-system "$dir"
mkdir -p "$dir"
step "installing packages, which takes about two minutes"
bootstrap
configure
# This machine's linker would follow an absolute link out of the root.
[ -z "${EMULATED-}" ] || find "$root"/usr/lib/*-linux-gnu -maxdepth 1 -lname '/lib/*' -printf '%l\0%p\0' |
	while IFS= read -rd '' target && IFS= read -rd '' link; do ln -sfr "$root$target" "$link"; done
[ "$suite" != bullseye ] || borrow
[ "$suite" != testing ] || "$here/../newcomers.sh" "$root"
[ ! -e "$root/etc/selinux/config" ] || { step labelling && label; }
step "writing the disk"
mke2fs -q -t ext4 -O ^has_journal -E lazy_itable_init=0 -d "$root" "$dir/root.ext4" 4G >/dev/null
echo "$stamp" >"$dir/stamp"
