# An owner's commands, through sudo.
load stress
load ../ssh/owners

setup() {
	owners 'profile = team' 'may_give = read:/srv/granted' '[profile team]' 'env = TEAM=blue'
	mkdir -p /srv/granted
	new_key other
	install -m 644 "$BATS_TEST_TMPDIR/other.pub" /home/alice
}

@test "wherever an owner's command is killed, her agent is jailed or refused, and can be cleared away" {
	leaves_nothing drive orders kill "$(size 60 4)"
}

@test "wherever an owner's command is stopped, others are served, and it can go on" {
	leaves_nothing drive orders stop "$(size 20 2)"
}

@test "whichever call of an owner's command fails, her agent is jailed or refused" {
	[ "$(uname -m)" = x86_64 ] || skip "tamper cannot change a call on $(uname -m)"
	leaves_nothing drive orders fail "$(size 60 4)"
}
