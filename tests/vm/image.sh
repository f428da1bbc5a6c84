#!/bin/bash
# image.sh bookworm|trixie DIR
# Builds DIR/root, DIR/root.ext4 and DIR/vmlinuz-X.Y from Debian's packages, unless they are there
# and were built by this very script.
set -euo pipefail
suite=$1 dir=$2 root=$2/root
here=$(dirname "$0")
stamp=$(cat "$0" "$here"/{boot,../bootstrap}.sh | sha256sum)
[ "$(cat "$dir/stamp" 2>/dev/null)" != "$stamp" ] || exit 0

step() {
	echo "image $suite: $* (${SECONDS}s)"
}

packages=(systemd systemd-sysv udev kmod dbus libpam-systemd openssh-server openssh-client cron at
	apparmor auditd e2fsprogs iproute2 procps bats jq git rsync python3 nodejs openssl sudo bubblewrap
	make gcc libc6-dev libpam0g-dev libseccomp-dev libcap-dev libinih-dev libjansson-dev libevent-dev
	libsystemd-dev libgit2-dev libbpf-dev libmd-dev libssl-dev libnghttp2-dev libhttp-parser-dev
	zlib1g-dev clang scdoc debhelper curl ca-certificates)
export KERNELS=linux-image-cloud-amd64
if [ "$suite" = bookworm ]; then
	packages+=(selinux-basics selinux-policy-default policycoreutils-python-utils)
	KERNELS+=" linux-image-6.12-cloud-amd64"
fi

bootstrap() {
	local kernel version
	# The kernels are only unpacked: with NVMe and ext4 built in, they need no initramfs.
	"$here/../bootstrap.sh" "$suite" "$root" --include="${packages[*]}" --aptopt='APT::Sandbox::User "root"' \
		--customize-hook='export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG; mkdir "$1/k" && cd "$1/k" &&
			apt-get -qq download $(apt-cache depends $KERNELS | sed -n "s/^ *Depends: \(linux-image\)/\1/p") &&
			for deb in *.deb; do dpkg-deb -x $deb x || exit; done'
	mkdir -p "$root/usr/lib/modules"
	for kernel in "$root"/k/x/boot/vmlinuz-*; do
		version=${kernel##*/vmlinuz-}
		cp "$kernel" "$dir/vmlinuz-$(cut -d. -f1,2 <<<"$version")"
		mv "$(find "$root/k/x" -type d -path "*/lib/modules/$version")" "$root/usr/lib/modules/"
		chroot "$root" depmod "$version"
	done
	rm -rf "$root/k"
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
		systemd-{binfmt,journal-flush,random-seed,update-utmp,update-utmp-runlevel,pstore}.service; do
		ln -sf /dev/null "$units/$unit"
	done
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
[ ! -e "$root/etc/selinux/config" ] || { step labelling && label; }
step "writing the disk"
mke2fs -q -t ext4 -O ^has_journal -E lazy_itable_init=0 -d "$root" "$dir/root.ext4" 3G >/dev/null
echo "$stamp" >"$dir/stamp"
