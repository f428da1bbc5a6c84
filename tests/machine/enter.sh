#!/bin/bash
# enter.sh ROOT COMMAND...
# Runs COMMAND as root in /src of the system in the directory ROOT, with its own mounts and
# processes. It has this machine's network, to reach Debian's mirror.
set -euo pipefail
[ $$ = 1 ] || exec unshare --mount --pid --ipc --uts --fork --kill-child "$0" "$@"
root=$1
shift

mount --bind "$root" "$root"
cd "$root"
cp -L /etc/resolv.conf /etc/hosts etc
# A package's scripts must neither start a service nor change this machine's kernel.
printf '#!/bin/sh\nexit 101\n' >usr/sbin/policy-rc.d
chmod +x usr/sbin/policy-rc.d
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount --bind -o ro /sys sys
mount --bind "$(findmnt -nf -o TARGET -t cgroup2)" sys/fs/cgroup
mount --rbind /dev dev
# The kernel refuses user namespaces under a chroot, unless that is the topmost mount on /.
mount --no-mtab --move . /
# This shell stays, to reap.
chroot . env -i -C /src PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root ${http_proxy:+"http_proxy=$http_proxy"} "$@"
exit
