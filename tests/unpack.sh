#!/bin/bash
# unpack.sh DIR PACKAGE...
# Unpacks Debian packages, and those of their dependencies that this machine lacks, under DIR.
# It is for packages whose installation would give the machine accounts, PAM files or a server.
set -euo pipefail
dir=$1
shift

exec 9<"$0" && flock 9
[ ! -e "$dir/unpacked" ] || exit 0
command -v apt-get >/dev/null || { echo "unpack.sh: install these first: $*" >&2 && exit 1; }
rm -rf --one-file-system "$dir"
mkdir -p "$dir/archives/partial"
download() {
	apt-get install -qq --download-only --reinstall --no-install-recommends -o Debug::NoLocking=true \
		-o APT::Sandbox::User=root -o "Dir::Cache::archives=$dir/archives" "$@" >/dev/null
}
# apt's lists may be absent, or name versions that the mirror no longer has.
download "$@" 2>/dev/null || { apt-get update -qq && download "$@"; } ||
	{ echo "unpack.sh: cannot download $*" >&2 && exit 1; }
for deb in "$dir"/archives/*.deb; do dpkg-deb -x "$deb" "$dir"; done
rm -r "$dir/archives"
touch "$dir/unpacked"
