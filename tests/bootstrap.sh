#!/bin/bash
# bootstrap.sh SUITE TARGET [OPTION...]
# Has mmdebstrap make a small Debian system, as a directory or a .tar.
set -euo pipefail
suite=$1 target=$2
shift 2

# A Debian machine's own mirrors; elsewhere, mmdebstrap's default.
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
mapfile -t sources < <(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Origin: Debian' |
	sort -u | sed "s/ $release/ $suite/")

case $suite in
bullseye)
	# Its security archive has closed. The links are those that its installer makes.
	mapfile -t sources < <(printf '%s\n' "${sources[@]}" | grep -v -- -security)
	set -- --setup-hook='for dir in bin sbin lib lib32 lib64; do mkdir -p "$1/usr/$dir"; ln -s usr/$dir "$1"; done' "$@"
	;;
# A mirror's copy of testing may be older than the week for which it is valid.
testing) set -- --aptopt='Acquire::Check-Valid-Until "false"' "$@" ;;
esac

mmdebstrap --quiet --mode=root --variant=apt --dpkgopt=force-unsafe-io \
	--dpkgopt='path-exclude=/usr/share/'{doc,man,locale}'/*' "$@" \
	--customize-hook='rm -f "$1/etc/resolv.conf"' "$suite" "$target" "${sources[@]}" </dev/null
