#!/bin/bash
# guest.sh GUEST COMMAND...
# Boots a throwaway guest without a network card, and runs COMMAND there as root in /src, which
# holds this tree, built against the guest's own libraries. Logs come back in build/vm/GUEST.
# TARGET is what to build, if not all.
set -euo pipefail
src=$(cd "$(dirname "$0")/../.." && pwd)
guest=$1
shift

case $guest in
debian12-apparmor) suite=bookworm kernel=6.1 lsm=apparmor ;;
debian12-selinux) suite=bookworm kernel=6.12 lsm=selinux ;;
debian13-apparmor) suite=trixie kernel=6.12 lsm=apparmor ;;
*) echo "guest.sh: no guest is called $guest" >&2 && exit 2 ;;
esac
[ "$(id -u)" = 0 ] || { echo "guest.sh: this needs root; use sudo" >&2 && exit 1; }

umask 022
cache=${VM_DIR:-/var/cache/agentjail-vm}
image=$cache/$suite
out=$src/build/vm/$guest
"$src/tests/vm/image.sh" "$suite" "$image"

qemu=(qemu-system-x86_64)
if ! command -v "${qemu[0]}" >/dev/null; then
	"$src/tests/unpack.sh" "$cache/qemu" qemu-system-x86
	usr=$cache/qemu/usr lib=lib/$(cc -print-multiarch)
	qemu=(env "LD_LIBRARY_PATH=$usr/$lib:$usr/../$lib" "QEMU_MODULE_DIR=$usr/$lib/qemu"
		"$usr/bin/${qemu[0]}" -L "$usr/share/qemu" -L "$usr/share/seabios")
fi

# Compiling under emulation would take minutes.
echo "$guest: building"
tree=$src/build/vm/tree-$suite
rm -rf "$out"
mkdir -p "$tree" "$out"
rsync -a --delete --exclude=/build --exclude=/.git "$src/" "$tree"
unshare --mount sh -ec 'mount --bind "$2" "$1/src"
	env -i PATH=/usr/bin:/usr/sbin chroot "$1" make -s -C /src -j"$(nproc)" $3 build/tests/probe' \
	- "$image/root" "$tree" "${TARGET:-all}" >/dev/null

work=$(mktemp -d "$out/disks.XXXXXX")
trap 'rm -rf "$work"' EXIT
printf '%q ' "$@" >"$work/.job"
tar -cf "$work/in" --format=posix --owner=0 --group=0 -C "$work" .job -C "$tree" .
truncate -s 256M "$work/out"

echo "$guest: booting Linux $kernel"
TMPDIR=$work timeout --foreground -k 5 "${VM_SECONDS:-2400}" "${qemu[@]}" \
	-accel "${ACCEL:-tcg,thread=multi}" -cpu qemu64,+rdrand -M q35 -smp 2 -m 2048 \
	-nodefaults -display none -nic none -no-reboot -serial "file:$out/console.log" -serial stdio \
	-drive "if=none,id=a,format=raw,file=$image/root.ext4,snapshot=on" -device nvme,drive=a,serial=root \
	-drive "if=none,id=b,format=raw,file=$work/in" -device virtio-blk-pci,drive=b,serial=in \
	-drive "if=none,id=c,format=raw,file=$work/out" -device virtio-blk-pci,drive=c,serial=out \
	-kernel "$image/vmlinuz-$kernel" -append "root=/dev/nvme0n1 rw rootwait console=ttyS0 quiet panic=-1 \
mitigations=off cryptomgr.notests no_timer_check systemd.ssh_auto=no lsm=landlock,lockdown,yama,$lsm,bpf" \
	</dev/null || echo "$guest: QEMU ended with status $?" >&2
tar -xf "$work/out" -C "$out" --no-same-owner
[ -s "$out/status" ] || { echo "$guest: no result; see $out/console.log" >&2 && exit 1; }
exit "$(cat "$out/status")"
