#!/bin/bash
# Types the README's first commands on a minimal Debian 12, 13 and testing, each a new copy of a root
# that has only apt. "newcomers" is testing with uutils and sudo-rs.
# SUITES, FILES, FILTER and SHORT narrow the run.
set -euo pipefail
here=$(dirname "$0")
src=$(cd "$here/../.." && pwd)
cache=${VM_DIR:-/var/cache/agentjail-vm}
[ "$(id -u)" = 0 ] || { echo "run.sh: this needs root; use sudo" >&2 && exit 1; }
umask 022

# Between them, these use sshd's helpers and penalties, and most programs that the tests need.
[ -z "${SHORT-}" ] || : "${FILES:=$(echo tests/ssh/{lab,people,transfer,terminal,workloads}.bats)}"

# make_image SUITE: unless it is there, and was made by the same script.
make_image() {
	local dir=$cache/minimal-$1 stamp
	stamp=$(sha256sum <"$here/../bootstrap.sh")
	[ "$(cat "$dir/stamp" 2>/dev/null)" != "$stamp" ] || return 0
	rm -rf --one-file-system "$dir"
	mkdir -p "$dir"
	if [ "$1" = newcomers ]; then
		"$here/../bootstrap.sh" testing "$dir/root.tar" --include=rust-coreutils,sudo-rs \
			--customize-hook="$here/../newcomers.sh"' "$1"'
	else
		"$here/../bootstrap.sh" "$1" "$dir/root.tar"
	fi
	echo "$stamp" >"$dir/stamp"
}

commands=$(awk '/^```/ { if (inside) exit; inside = 1; next } inside' "$src/README.md")
root=$(mktemp -d /var/tmp/agentjail-machine.XXXXXX)
trap 'rm -rf --one-file-system "$root"' EXIT

for suite in ${SUITES:-bookworm trixie testing newcomers}; do
	echo "## minimal $suite"
	make_image "$suite"
	find "$root" -xdev -mindepth 1 -delete
	tar -C "$root" -xf "$cache/minimal-$suite/root.tar" --numeric-owner
	rsync -a --exclude=/build --exclude=/.git "$src/" "$root/src"
	echo 'APT::Get::Assume-Yes "true";' >"$root/etc/apt/apt.conf.d/yes"
	# A minimal root has no sudo, and root needs none.
	"$here/enter.sh" "$root" "FILES=${FILES-}" "FILTER=${FILTER-}" DEBIAN_FRONTEND=noninteractive \
		bash -ec "${commands//sudo /}" </dev/null ||
		{ echo "run.sh: the README's commands fail on a minimal $suite" >&2 && exit 1; }
done
