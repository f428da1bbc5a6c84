#!/bin/bash
# Runs the guests' tests, one guest at a time. GUESTS, FILES, FILTER and SHORT narrow the run.
set -uo pipefail
here=$(dirname "$0")
read -ra files <<<"${FILES:-}"

guests=(debian12-apparmor debian12-selinux)
[ -n "${SHORT:-}" ] || guests+=({debian11,debian13,testing,arm64}-apparmor)

# The short run has one guest for each MAC, and the tests that take every program through its policy.
run_guest() {
	local -a chosen=("${files[@]}")
	[[ -z ${SHORT:-} || -n ${FILES:-} ]] || chosen=(tests/vm/{mac,"${1#*-}",features,network,credentials,grants,living,nesting,watch}.bats)
	# These two are about the host. What agentjail does on any host has been seen in the others.
	[[ $1 != debian11-* && $1 != arm64-* || -n ${FILES:-} ]] ||
		chosen=(tests/ssh/containment tests/ssh/workloads.bats tests/vm/{mac,apparmor,features,network,credentials}.bats)
	"$here/guest.sh" "$1" tests/vm/suite.sh "${FILTER:-.}" "${chosen[@]}" 2>&1
}

# With a thread for each CPU, QEMU can run code that the other CPU has just patched, and the kernel
# dies on a stale breakpoint. Such a guest is run again with one thread, which is slower. Any test
# that had failed in it still counts.
for guest in ${GUESTS:-${guests[*]}}; do
	for accel in "${ACCEL:-tcg,thread=multi}" tcg,thread=single; do
		echo "## $guest"
		ACCEL=$accel run_guest "$guest" && break
		status=$?
		[[ $accel != *multi ]] || ! grep -qs 'int3: [0-9]' "$here/../../build/vm/$guest/console.log" || continue
		echo "not ok - $guest ended with status $status; its logs are in build/vm/$guest"
		break
	done
done | "$here/../tally.sh"
