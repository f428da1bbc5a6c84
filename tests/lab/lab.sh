#!/bin/bash
# lab.sh COMMAND...
# Runs COMMAND as root on a throwaway host: this machine's /usr, read-only, with its own /etc, /var,
# accounts, processes, network and cgroup subtree, agentjail installed, and a stock sshd on
# 127.0.0.1:22. The source tree is at /src. Nothing of it outlasts the command.
# With LAB_IMAGE, the host is the system in that tar file instead, and has no agentjail yet.
# With LAB_TREE, agentjail is installed from that built source tree instead of this one.
set -Eeuo pipefail
src=$(cd "$(dirname "$0")/../.." && pwd)
build=$(realpath "${B:-$src/build}")

die() {
	echo "lab: $*" >&2
	exit 1
}

# Until COMMAND runs, any failure is the lab's own.
trap '((BASH_SUBSHELL)) || die "cannot start: line $LINENO of $0 failed: $BASH_COMMAND"' ERR

check_machine() {
	local program said
	[ "$(id -u)" = 0 ] || die "this needs root; use sudo"
	for program in flock hostname ip make mount pivot_root ssh ssh-keygen unshare useradd; do
		[ -x "$(command -v $program)" ] || die "$program is not on PATH; run: tests/packages.sh build demo"
	done
	said=$(unshare "${namespaces[@]}" true 2>&1) ||
		die "root cannot make namespaces here, as in an unprivileged container: $said"
	[ -n "$cgroups" ] || die "this machine has no cgroup v2"
	[ -w "$cgroups" ] || die "$cgroups is read-only, as in an unprivileged container"
}

make_etc() {
	local etc=$1/etc
	tar -C / -c --exclude={'etc/*shadow*','etc/passwd*','etc/group*','etc/sub[ug]id*','etc/ssh/ssh_host_*'} \
		--exclude={'etc/ssh/sshd_config*',etc/ssl/private,'etc/agentjail*',etc/systemd/system,etc/sudoers*} \
		--exclude={etc/hosts,etc/resolv.conf,etc/nsswitch.conf,etc/fstab,etc/machine-id,etc/hostname} etc |
		tar -C "$1" -x
	printf '%s\n' root:x:0:0::/root:/bin/bash sshd:x:100:65534::/run/sshd:/usr/sbin/nologin \
		man:x:6:65534::/var/cache/man:/usr/sbin/nologin _apt:x:42:65534::/nonexistent:/usr/sbin/nologin \
		nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin >"$etc/passwd"
	printf '%s\n' root:x:0: tty:x:5: mail:x:8: shadow:x:42: utmp:x:43: users:x:100: nogroup:x:65534: >"$etc/group"
	(umask 077 && sed 's/:.*/:*:19000:0:99999:7:::/' "$etc/passwd" >"$etc/shadow")
	printf '%s: files\n' passwd group shadow hosts >"$etc/nsswitch.conf"
	echo '127.0.0.1 localhost lab-host' >"$etc/hosts"
	echo lab-host >"$etc/hostname"
	tr -d - </proc/sys/kernel/random/uuid >"$etc/machine-id"
	touch "$etc/agentjail-test-host"
	mkdir -p "$etc/ssh/sshd_config.d"
	ssh-keygen -q -t ed25519 -N '' -C '' -f "$etc/ssh/ssh_host_ed25519_key"
}

# Lays a directory of ours over one of /usr, after copying in what that holds.
extend() {
	mkdir -p "$lab/over$1"
	cp -an "$1/." "$lab/over$1" 2>/dev/null || [ -d "$1" ]
	mount --bind "$lab/over$1" "$lab/root$1"
}

# An sshd that is only unpacked comes with those of its libraries that this machine lacks.
add_unpacked_sshd() {
	local openssh=$1
	install -D -t "$lab/over/usr/local/sbin" "$openssh/usr/sbin/sshd"
	install -D -t "$lab/over/usr/lib/openssh" "$openssh"/usr/lib/openssh/*
	cp "$openssh/etc/pam.d/sshd" "$lab/root/etc/pam.d"
	mkdir -p "$lab/over/usr/local/lib"
	find "$openssh" -regex '.*/lib/[^/]*-linux-[^/]*/lib[^/]*' -exec cp -P -t "$lab/over/usr/local/lib" {} +
}

make_root() {
	local root=$lab/root openssh='' entry module
	local -a tree=(-C "$src" B="${B:-build}")
	[ -z "${LAB_TREE-}" ] || tree=(-C "$LAB_TREE" B=build)
	mkdir -p "$root"
	mount --bind "$root" "$root"
	mkdir -p "$root"/{dev,home,opt,proc,root,run,src,srv,sys,tmp,usr,var/{lib,log,mail,tmp}}
	chmod 1777 "$root/tmp" "$root/var/tmp"
	ln -s /run "$root/var/run"
	for entry in /bin /sbin /lib*; do
		[ -L "$entry" ] || die "$entry is not a link into /usr"
		cp -P "$entry" "$root"
	done
	make_etc "$root"
	MAKEFLAGS='' flock "$src/Makefile" make -s "${tree[@]}" install PREFIX=/usr/local DESTDIR="$lab/over" >/dev/null
	cp -r "$lab/over/etc" "$root"
	for entry in "$build"/tests/{probe,traffic,tamper,rogue-warden}; do
		[ ! -e "$entry" ] || install -m 755 "$entry" "$lab/over/usr/local/bin"
	done

	if [ ! -x /usr/sbin/sshd ]; then
		openssh=$build/openssh
		add_unpacked_sshd "$openssh"
	fi
	cp "$openssh/usr/share/openssh/sshd_config" "$root/etc/ssh"

	mount --rbind -o ro /usr "$root/usr"
	mount --bind -o ro "$src" "$root/src"
	mount --bind "$lab/over/usr/local" "$root/usr/local"
	[ ! -d /var/lib/dpkg ] || mount --bind -o ro,X-mount.mkdir /var/lib/dpkg "$root/var/lib/dpkg"
	[ ! -d "$build/tools" ] || mount --bind -o ro,X-mount.mkdir "$build/tools" "$root/opt/tools"
	[ ! -d "$build/counts" ] || mount --bind -o X-mount.mkdir "$build/counts" "$root/var/tmp/.counts"
	module=$(cd "$lab/over" && find . -name pam_agentjail.so -printf '%h')
	extend "${module#.}"
	[ -z "$openssh" ] || extend /usr/lib/openssh
}

unpack_root() {
	local root=$lab/root
	mkdir -p "$root/src"
	mount --bind "$root" "$root"
	tar -C "$root" -xf "$LAB_IMAGE" --numeric-owner
	mount --bind -o ro "$src" "$root/src"
	touch "$root/etc/agentjail-test-host"
}

make_kernel_mounts() {
	local root=$lab/root node
	mount -t proc proc "$root/proc"
	mount -t sysfs sysfs "$root/sys"
	mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"
	# An AppArmor profile would be loaded for the whole machine, so the lab does without.
	[ ! -d "$root/sys/module/apparmor" ] || mount -t tmpfs -o ro none "$root/sys/module/apparmor"
	mount -t tmpfs -o mode=755 none "$root/run"
	mount -t tmpfs -o mode=755 none "$root/dev"
	for node in null zero full random urandom tty; do cp -a "/dev/$node" "$root/dev"; done
	mknod -m 666 "$root/dev/fuse" c 10 229
	mkdir -m 1777 "$root/dev/shm" "$root/dev/pts"
	mount -t devpts -o ptmxmode=666,mode=620,gid=5 devpts "$root/dev/pts"
	ln -s pts/ptmx "$root/dev/ptmx"
	ln -s /proc/self/fd "$root/dev/fd"
	for node in 0:stdin 1:stdout 2:stderr; do ln -s "/proc/self/fd/${node%:*}" "$root/dev/${node#*:}"; done
}

# PID 1 of the lab. It stays, to reap.
inside() {
	if [ -n "${LAB_IMAGE-}" ]; then unpack_root; else make_root; fi
	make_kernel_mounts
	cd "$lab/root"
	pivot_root . .
	umount -l .
	cd /src
	# Only a cgroup without processes can hand controllers down.
	mkdir /sys/fs/cgroup/lab
	echo 0 >/sys/fs/cgroup/lab/cgroup.procs
	hostname lab-host
	ip link set lo up
	ldconfig -X
	local -a environment=(PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin HOME=/root
		LANG=C.UTF-8 "TERM=${TERM:-dumb}" "SHORT=${SHORT-}" PYTHONDONTWRITEBYTECODE=1)
	env -i "${environment[@]}" tests/lab/sshd.sh exempt
	env -i "${environment[@]}" tests/lab/sshd.sh start
	trap - ERR
	env -i "${environment[@]}" "$@"
	exit
}

clean_up() {
	if [ -d "$cgroup" ]; then
		echo 1 >"$cgroup/cgroup.kill"
		while grep -q 'populated 1' "$cgroup/cgroup.events"; do sleep 0.05; done
		find "$cgroup" -depth -type d -delete
	fi
	rm -rf --one-file-system "$lab"
}

if [ $$ = 1 ]; then
	lab=$1
	shift
	inside "$@"
fi

# Plain su leaves these out.
PATH+=:/usr/sbin:/sbin
namespaces=(--mount --pid --net --ipc --uts --cgroup --fork --kill-child)
cgroups=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/self/mounts)
check_machine
umask 022
[ -x /usr/sbin/sshd ] || "$src/tests/unpack.sh" "$build/openssh" openssh-server openssh-sftp-server
# On a disk: before Linux 6.3, a tmpfs cannot be idmapped.
lab=$(mktemp -d /var/tmp/agentjail-lab.XXXXXX)
cgroup=$cgroups/${lab##*/}
trap clean_up EXIT
mkdir "$cgroup"
trap - ERR
(
	echo 0 >"$cgroup/cgroup.procs"
	exec unshare "${namespaces[@]}" "$0" "$lab" "$@"
)
