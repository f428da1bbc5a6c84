#!/bin/bash
# Runs the guests' tests, one guest at a time. GUESTS, FILES, FILTER and SHORT narrow the run.
set -uo pipefail
here=$(dirname "$0")
read -ra files <<<"${FILES:-}"

# What Debian 13's OpenSSH, systemd and AppArmor bear on. Its kernel is that of debian12-selinux.
newer=(tests/ssh/containment/sshd.bats tests/vm/{mac,apparmor,network,systemd,runtimes,newer}.bats)

run_guest() {
	local -a chosen=("${files[@]}")
	[[ -z ${SHORT:-} || -n ${FILES:-} || $1 != debian13-* ]] || chosen=("${newer[@]}")
	"$here/guest.sh" "$1" tests/vm/suite.sh "${FILTER:-.}" "${chosen[@]}" 2>&1
}

# With a thread for each CPU, QEMU can run code that the other CPU has just patched, and the kernel
# dies on a stale breakpoint. Such a guest is run again. Any test that had failed in it still counts.
for guest in ${GUESTS:-debian12-apparmor debian12-selinux debian13-apparmor}; do
	for try in 1 2 3; do
		echo "## $guest"
		run_guest "$guest" && break
		status=$?
		((try == 3)) || ! grep -qs 'int3: [0-9]' "$here/../../build/vm/$guest/console.log" || continue
		echo "not ok - $guest ended with status $status; its logs are in build/vm/$guest"
		break
	done
done | "$here/../tally.sh"
