#!/bin/bash
# newcomers.sh ROOT
# Has the Debian system in ROOT use uutils and sudo-rs, as Ubuntu does from 25.10.
set -euo pipefail
root=$1

replace() {
	chroot "$root" dpkg-divert --quiet --local --no-rename --divert "$1.gnu" --add "$1"
	ln -sf "$2" "$root$1"
}

for program in "$root"/usr/lib/cargo/bin/coreutils/*; do
	name=${program##*/}
	[ ! -e "$root/usr/bin/$name" ] || replace "/usr/bin/$name" "../lib/cargo/bin/coreutils/$name"
done
replace /usr/bin/sudo sudo-rs
replace /usr/sbin/visudo ../bin/visudo-rs
