#!/bin/bash
# Runs the guests' tests, one guest at a time. GUESTS, FILES and FILTER narrow the run.
set -uo pipefail
here=$(dirname "$0")
read -ra files <<<"${FILES:-}"

run_guest() {
	"$here/guest.sh" "$1" tests/vm/suite.sh "${FILTER:-.}" "${files[@]}" 2>&1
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
