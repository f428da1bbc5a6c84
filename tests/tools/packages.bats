# Installing software as root inside, on the host's system and on a base.
load ../ssh/helpers

ROOT=('user = root' 'capabilities = chown dac_override fowner setuid setgid')

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	mkdir -p deb/{DEBIAN,usr/bin,etc} package
	printf '%s\n' 'Package: dummy' 'Version: 1' 'Architecture: all' 'Maintainer: test <test@localhost>' \
		'Description: test' >deb/DEBIAN/control
	printf '#!/bin/sh\necho configured >/etc/dummy\n' >deb/DEBIAN/postinst
	printf '#!/bin/sh\ncat /etc/dummy\n' >deb/usr/bin/dummy
	chmod 755 deb/DEBIAN/postinst deb/usr/bin/dummy
	dpkg-deb --root-owner-group -b deb "$WORK/subject/dummy.deb"
	echo '{"name":"dummy-js","version":"1.0.0","bin":"run.js"}' >package/package.json
	printf '#!/usr/bin/env node\nconsole.log("from npm")\n' >package/run.js
	tar -czf "$WORK/subject/dummy.tgz" package
	mkdir -p /srv/base
	tar -C /srv/base -xf /opt/tools/base.tar
}

apt_installs() {
	as subject 'apt install -y ./dummy.deb'
	prints configured as subject dummy
	says 'install ok installed' as subject dpkg -s dummy
	fails 'not found' once subject dummy
}

@test "apt installs a local package, which goes with the jail" {
	policy "${ROOT[@]}"
	apt_installs
	[ ! -e /usr/bin/dummy ]
	[ ! -e /etc/dummy ]
}

@test "npm installs globally, and that goes with the jail" {
	policy "${ROOT[@]}"
	as subject 'npm install -g --offline --no-audit --no-fund ./dummy.tgz'
	prints 'from npm' as subject dummy-js
	fails 'not found' once subject dummy-js
}

@test "a base made by mmdebstrap takes the place of the host's system" {
	policy 'base = /srv/base'
	as bot command -v gcc
	prints "subject $(grep ^_apt: /srv/base/etc/passwd | cut -d: -f3)" as subject '! command -v gcc && echo $(id -un) $(id -u _apt)'
	agentjail verify subject
}

@test "apt installs on a base, which stays as it was" {
	local before
	before=$(find /srv/base -printf '%p %s %C@\n' | cksum)
	policy 'base = /srv/base' "${ROOT[@]}"
	apt_installs
	equal "$before" "$(find /srv/base -printf '%p %s %C@\n' | cksum)"
}
