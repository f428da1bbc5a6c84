#!/bin/sh
# Every workload starts with this. One works offline in the new directory $d, checks its own result,
# and exits 77 if a tool is absent.
set -eu

lacking() {
	echo "$1"
	exit 77
}

needs() {
	for tool in "$@"; do command -v "$tool" >/dev/null || lacking "$tool"; done
}

cleanup() {
	:
}

finish() {
	status=$?
	cleanup || :
	cd / && rm -rf "$d"
	exit $status
}

d=$(mktemp -d)
trap finish EXIT
cd "$d"
