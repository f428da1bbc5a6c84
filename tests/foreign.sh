#!/bin/bash
# foreign.sh DIR COMMAND...
# Runs COMMAND where programs for arm64 run too, under QEMU, which is unpacked in DIR. The kernel is
# told of QEMU in a user namespace only, which needs Linux 6.7.
set -euo pipefail
dir=$1
shift

if [ "${1-}" = --inside ]; then
	until [ -n "$(cat /proc/self/gid_map)" ]; do sleep 0.1; done
	# Only a program that starts after the ids are mapped has root's capabilities.
	exec unshare --mount bash -ec 'mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
		sed "s|:/usr/|:$0/usr/|" "$0/usr/lib/binfmt.d/qemu-aarch64.conf" >/proc/sys/fs/binfmt_misc/register
		exec "$@"' "$dir" "${@:2}"
fi

"$(dirname "$0")/unpack.sh" "$dir" qemu-user-static
unshare --user "$0" "$dir" --inside "$@" &
while [ "$(readlink /proc/$!/ns/user)" = "$(readlink /proc/self/ns/user)" ]; do sleep 0.1; done
for map in uid_map gid_map; do echo '0 0 65536' >/proc/$!/$map; done
wait $!
