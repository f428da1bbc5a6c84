# What is built, looked at on this machine. Nothing here installs outside a scratch directory.
load ../assert

VERSION=$(sed -n 's/^VERSION = //p' Makefile)
DEB=$(echo "$B"/deb/agentjail_*.deb)
RPM=$(echo "$B"/rpm/agentjail-"$VERSION"-*.rpm)

# make_afresh ARGUMENT...: in an unpacked tarball, with warnings as errors.
make_afresh() {
	[ -d "$BATS_TEST_TMPDIR/agentjail-$VERSION" ] || tar -C "$BATS_TEST_TMPDIR" -xf "$B/agentjail-$VERSION.tar.gz"
	env -u B -u MAKEFLAGS make -s -C "$BATS_TEST_TMPDIR/agentjail-$VERSION" -j"$(nproc)" CFLAGS='-O2 -Werror' "$@"
}

@test "lintian accepts the deb" {
	lintian --fail-on error,warning "$DEB"
}

@test "the deb, the RPM and the program have one version" {
	prints "$VERSION" dpkg-deb --field "$DEB" Version
	prints "$VERSION" rpm --dbpath "$BATS_TEST_TMPDIR" -qp --queryformat '%{VERSION}' "$RPM"
	dpkg-deb -x "$DEB" "$BATS_TEST_TMPDIR"
	prints "agentjail $VERSION" "$BATS_TEST_TMPDIR/usr/bin/agentjail" --version
}

@test "both packages have the policies, the manual and completion, and keep an admin's configuration" {
	local files path
	for files in "$(dpkg-deb -c "$DEB")" "$(rpm --dbpath "$BATS_TEST_TMPDIR" -qlpv "$RPM")"; do
		for path in security/pam_agentjail.so apparmor/agentjail selinux/agentjail.cil tmpfiles.d/agentjail.conf \
			man5/agentjail.conf.5 man8/{agentjail,jailsh,pam_agentjail}.8 completions/agentjail /_agentjail; do
			contains "$path" "$files"
		done
		exits 1 grep '^...s\|^......s\|/etc/pam.d\|/etc/ssh\|/usr/local' <<<"$files"
	done
	prints $'/etc/agentjail.conf\n/etc/logrotate.d/agentjail' dpkg-deb --info "$DEB" conffiles
	prints $'/etc/agentjail.conf\n/etc/logrotate.d/agentjail' rpm --dbpath "$BATS_TEST_TMPDIR" -qcp "$RPM"
}

@test "the tarball builds with clang and installs, and uninstall leaves only a changed configuration" {
	local root=$BATS_TEST_TMPDIR/root
	make_afresh CC=clang install DESTDIR="$root"
	says 'clang version' readelf -p .comment "$root/usr/local/bin/jailsh"
	prints "agentjail $VERSION" "$root/usr/local/bin/agentjail" --version
	echo '# ours' >>"$root/etc/agentjail.conf"
	make_afresh CC=clang install DESTDIR="$root"
	make_afresh uninstall DESTDIR="$root"
	prints "$root/etc/agentjail.conf" find "$root" ! -type d
	prints '# ours' tail -n 1 "$root/etc/agentjail.conf"
	prints '' find "$root" -name 'agentjail*' -type d
}

@test "it cross-compiles for arm64" {
	local program built=0 sysroot=$B/sysroot-arm64
	# shellcheck disable=SC2046 # a list of packages
	tests/packages/sysroot.sh arm64 "$sysroot" libc6-dev $(grep -o 'z\?lib[a-z0-9-]*-dev' packaging/debian/control)
	make_afresh CC="aarch64-linux-gnu-gcc --sysroot=$sysroot" AR=aarch64-linux-gnu-ar \
		PAMDIR=/usr/lib/aarch64-linux-gnu/security install DESTDIR="$BATS_TEST_TMPDIR/root"
	for program in "$BATS_TEST_TMPDIR"/root/usr/{local/{bin,libexec/agentjail}/*,lib/*/security/*.so}; do
		says AArch64 readelf -h "$program"
		built=$((built + 1))
	done
	equal 16 $built
}
