#!/bin/bash
# Runs the guests' tests, one guest at a time. GUESTS, FILES and FILTER narrow the run.
set -uo pipefail
here=$(dirname "$0")
read -ra files <<<"${FILES:-}"

for guest in ${GUESTS:-debian12-apparmor debian12-selinux debian13-apparmor}; do
	echo "## $guest"
	"$here/guest.sh" "$guest" tests/vm/suite.sh "${FILTER:-.}" "${files[@]}" 2>&1 ||
		echo "not ok - $guest ended with status $?; its logs are in build/vm/$guest"
done | "$here/../tally.sh"
