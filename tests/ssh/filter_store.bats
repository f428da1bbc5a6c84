load helpers

STORE=/run/agentjail/filters
WARDEN=/usr/local/libexec/agentjail/agentjail-warden

setup() {
	policy 'deny_syscalls = getsid'
	rm -rf $STORE
}

# The list refuses the first of these, and only the guard the second.
is_filtered() {
	prints $'getsid,0 ENOSYS\nsocket,17,3,0 EAFNOSUPPORT\ngetpgid,0 ok' \
		once subject probe calls getsid,0 socket,17,3,0 getpgid,0
}

# stores COUNT COMMAND...: it succeeds, and writes that many filters.
stores() {
	[ ! -e $STORE ] || touch -d @0 $STORE/*
	"${@:2}" && equal "$1" "$(find $STORE -type f -newermt @1 | wc -l)"
}

# Whichever slot the next jail looks in, it finds the filters that were stored last.
fill_every_slot() {
	local last
	last=$(find $STORE -name '*.0' -newermt @1)
	python3 - "${last%.0}" <<-'END'
		import pathlib, sys
		for which in range(3):
		    stored = pathlib.Path(f"{sys.argv[1]}.{which}")
		    for slot in range(64):
		        stored.with_name(f"{slot}.{which}").write_bytes(stored.read_bytes())
	END
}

# rebuild FILE COPY: the same code under another build id.
rebuild() {
	python3 - "$@" <<-'END'
		import pathlib, re, sys
		code = bytearray(pathlib.Path(sys.argv[1]).read_bytes())
		code[re.search(rb"\x04\0\0\0.\0\0\0\x03\0\0\0GNU\0", code, re.S).end()] ^= 1
		pathlib.Path(sys.argv[2]).write_bytes(code)
	END
	chmod 755 "$2"
}

@test "filters are compiled once, for every jail that has the same list" {
	stores 3 is_filtered
	stores 0 is_filtered
	policy '[defaults]' 'deny_syscalls = getsid'
	stores 0 prints 'getsid,0 ENOSYS' once peer probe calls getsid,0
	prints '700 root' stat -c '%a %U' $STORE
}

@test "a jail never gets the filters of another list" {
	stores 3 prints 'getsid,0 ok' once peer probe calls getsid,0
	fill_every_slot
	stores 3 is_filtered
}

@test "a jail that can write to the host never gets the filters of one that cannot" {
	local set_id="import os; os.open('/tmp/file', os.O_CREAT, 0o4755)"
	make_share
	stores 3 once subject "python3 -c \"$set_id\""
	fill_every_slot
	policy 'deny_syscalls = getsid' "write = $SHARE"
	stores 3 fails 'Operation not permitted' once subject "python3 -c \"$set_id\""
}

@test "a jail that learns never gets the filters of one that enforces" {
	afterwards rm -f /var/lib/agentjail/learned/subject
	stores 3 is_filtered
	fill_every_slot
	policy 'deny_syscalls = getsid' 'mode = learn'
	stores 3 is_filtered
}

@test "a filter that is cut short, changed or in another's place is compiled again" {
	local guard damage
	stores 3 is_filtered
	guard=$(echo $STORE/*.0)
	for damage in "truncate -s 0 $guard" "truncate -s 32 $guard" "truncate -s -8 $guard" "rm $guard" \
		"dd if=/dev/zero of=$guard bs=8 seek=8 count=1 conv=notrunc status=none" "cp ${guard%0}1 $guard"; do
		$damage
		stores 3 is_filtered
	done
	stores 0 is_filtered
}

@test "an upgrade of the warden or of libseccomp has the filters compiled again" {
	local library
	library=$(realpath "$(ldd $WARDEN | awk '/libseccomp/ { print $3 }')")
	stores 3 is_filtered
	fill_every_slot
	preserve $WARDEN
	rebuild $WARDEN $WARDEN.new
	mv $WARDEN.new $WARDEN
	stores 3 is_filtered
	fill_every_slot
	rebuild "$library" "$BATS_TEST_TMPDIR/library"
	afterwards umount -l "$library"
	mount --bind "$BATS_TEST_TMPDIR/library" "$library"
	stores 3 is_filtered
	stores 0 is_filtered
}

@test "without a store, a jail is as whole" {
	afterwards rm $STORE
	touch $STORE
	is_filtered
}
