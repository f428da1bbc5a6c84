#!/bin/bash
# sysroot.sh ARCHITECTURE DIR PACKAGE...
# Unpacks another architecture's packages, with all that they need. The machine's apt never learns
# of that architecture.
set -euo pipefail
architecture=$1 dir=$2
shift 2

[ ! -e "$dir/unpacked" ] || exit 0
rm -rf --one-file-system "$dir"
mkdir -p "$dir"/apt/{lists,archives}/partial
: >"$dir/apt/status"
apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
	-o "Dir::State::lists=$dir/apt/lists" -o "Dir::State::status=$dir/apt/status" -o "Dir::Cache=$dir/apt"
	-o APT::Sandbox::User=root -o Debug::NoLocking=true)
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends "$@" >/dev/null
for deb in "$dir"/apt/archives/*.deb; do dpkg-deb -x "$deb" "$dir"; done
rm -r "$dir/apt"
find "$dir" -lname '/*' -printf '%l\0%p\0' |
	while IFS= read -rd '' target && IFS= read -rd '' link; do ln -sfn "$dir$target" "$link"; done
touch "$dir/unpacked"
