# The RPM, by rpm itself, on a test host that has never had agentjail.
load ../assert

@test "rpm installs it, upgrades it under a live jail, and removes it without letting agents in" {
	local newer=$BATS_TEST_TMPDIR/newer
	mkdir -p "$newer"
	rpmbuild --quiet -tb "$B"/agentjail-*.tar.gz --nodeps --define "_topdir $newer" --define "_dbpath $newer/db" \
		--define 'dist .later'
	cp "$B"/rpm/agentjail-[0-9]*.rpm "$BATS_TEST_TMPDIR/first.rpm"
	cp "$newer"/RPMS/*/agentjail-[0-9]*.rpm "$BATS_TEST_TMPDIR/second.rpm"
	[ -e "$B/rpm-host.tar" ] || tests/bootstrap.sh "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$B/rpm-host.tar" \
		--include="rpm,procps,iproute2,hostname,$(dpkg-deb --field "$B"/deb/agentjail_*.deb Depends | sed 's/ ([^)]*)//g; s/ //g')"
	tar -C "$BATS_TEST_TMPDIR" -c {first,second}.rpm | LAB_IMAGE=$B/rpm-host.tar tests/lab/lab.sh tests/packages/rpm.sh
}
