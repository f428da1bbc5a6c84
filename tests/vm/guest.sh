#!/bin/bash
# guest.sh GUEST COMMAND...
# Boots a throwaway guest without a network card, and runs COMMAND there as root in /src, which
# holds this tree, built against the guest's own libraries. Logs come back in build/vm/GUEST.
# TARGET is what to build, if not all.
set -euo pipefail
src=$(cd "$(dirname "$0")/../.." && pwd)
guest=$1
shift

architecture=amd64 lsm=${guest##*-}
case $guest in
debian11-apparmor) suite=bullseye kernel=6.1 ;;
debian12-apparmor) suite=bookworm kernel=6.1 ;;
debian12-selinux) suite=bookworm kernel=6.12 ;;
debian13-apparmor) suite=trixie kernel=6.12 ;;
testing-apparmor) suite=testing kernel='*' ;;
arm64-apparmor) suite=bookworm kernel=6.1 architecture=arm64 ;;
*) echo "guest.sh: no guest is called $guest" >&2 && exit 2 ;;
esac
[ "$(id -u)" = 0 ] || { echo "guest.sh: this needs root; use sudo" >&2 && exit 1; }

umask 022
cache=${VM_DIR:-/var/cache/agentjail-vm}
image=$cache/$suite-$architecture
out=$src/build/vm/$guest
tree=$src/build/vm/tree-$suite-$architecture
"$src/tests/vm/image.sh" "$suite" "$architecture" "$image"
vmlinuz=$(compgen -G "$image/vmlinuz-$kernel")

case $architecture in
amd64) program=qemu-system-x86_64 package=qemu-system-x86 console=ttyS0 machine=(-M q35 -cpu 'qemu64,+rdrand') ;;
arm64) program=qemu-system-aarch64 package=qemu-system-arm console=ttyAMA0 machine=(-M virt -cpu cortex-a72) ;;
esac
qemu=("$program")
if ! command -v "$program" >/dev/null; then
	"$src/tests/unpack.sh" "$cache/$package" "$package"
	usr=$cache/$package/usr lib=lib/$(cc -print-multiarch)
	qemu=(env "LD_LIBRARY_PATH=$usr/$lib:$usr/../$lib" "QEMU_MODULE_DIR=$usr/$lib/qemu"
		"$usr/bin/$program" -L "$usr/share/qemu" -L "$usr/share/seabios")
fi

# Compiling under emulation would take minutes.
echo "$guest: building"
rm -rf "$out"
mkdir -p "$tree" "$out"
rsync -a --delete --exclude=/build --exclude=/.git "$src/" "$tree"
read -ra targets <<<"-s -j$(nproc) ${TARGET:-all} build/tests/probe"
if [ $architecture = amd64 ]; then
	unshare --mount sh -ec 'mount --bind "$1" "$0/src"; shift
		env -i PATH=/usr/bin:/usr/sbin chroot "$0" make -C /src "$@"' "$image/root" "$tree" "${targets[@]}"
else
	"$src/tests/packages.sh" build cross
	env -i PATH=/usr/bin make -C "$tree" CC="aarch64-linux-gnu-gcc --sysroot=$image/root" \
		AR=aarch64-linux-gnu-ar PAMDIR=/usr/lib/aarch64-linux-gnu/security "${targets[@]}"
fi >/dev/null

work=$(mktemp -d "$out/disks.XXXXXX")
trap 'rm -rf "$work"' EXIT
printf '%q ' "$@" >"$work/.job"
tar -cf "$work/in" --format=posix --owner=0 --group=0 -C "$work" .job -C "$tree" .
truncate -s 256M "$work/out"

echo "$guest: booting Linux ${vmlinuz##*-}"
TMPDIR=$work timeout --foreground -k 5 "${VM_SECONDS:-3600}" "${qemu[@]}" \
	-accel "${ACCEL:-tcg,thread=multi}" "${machine[@]}" -smp 2 -m 2048 \
	-nodefaults -display none -nic none -no-reboot -serial "file:$out/console.log" -device virtio-rng-pci \
	-device virtio-serial-pci -chardev file,id=results,path=/dev/stdout \
	-device virtserialport,chardev=results,name=results \
	-drive "if=none,id=a,format=raw,file=$image/root.ext4,snapshot=on" -device nvme,drive=a,serial=root \
	-drive "if=none,id=b,format=raw,file=$work/in" -device virtio-blk-pci,drive=b,serial=in \
	-drive "if=none,id=c,format=raw,file=$work/out" -device virtio-blk-pci,drive=c,serial=out \
	-kernel "$vmlinuz" -append "root=/dev/nvme0n1 rw rootwait console=$console quiet panic=-1 \
mitigations=off cryptomgr.notests no_timer_check systemd.ssh_auto=no lsm=landlock,lockdown,yama,$lsm,bpf" \
	</dev/null | cat || echo "$guest: QEMU ended with status $?" >&2
tar -xf "$work/out" -C "$out" --no-same-owner
[ -s "$out/status" ] || { echo "$guest: no result; see $out/console.log" >&2 && exit 1; }
exit "$(cat "$out/status")"
