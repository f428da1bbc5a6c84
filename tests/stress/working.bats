# A jail whose agent is at work: it uses a credential, a grant and a file server.
load stress
load ../ssh/far
load ../ssh/forge

setup() {
	rich_policy
	sed -i "/^file /s|=.*|= $TOKEN_FILE|" /etc/agentjail.conf.d/policy.conf
	: >"$FAR/requests"
}

@test "whichever process is killed under a working agent, no rule gives way and nothing stays" {
	leaves_nothing drive working kill "$(size 500 40)"
}

@test "whichever process is stopped under a working agent, others are served, and it can go on" {
	leaves_nothing drive working stop "$(size 150 10)"
}

@test "whichever call of a proxy, broker or helper fails, no rule gives way and nothing stays" {
	[ "$(uname -m)" = x86_64 ] || skip "tamper cannot change a call on $(uname -m)"
	leaves_nothing drive working fail "$(size 500 40)"
}
