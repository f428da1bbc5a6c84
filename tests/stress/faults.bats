load stress

setup() {
	[ "$(uname -m)" = x86_64 ] || skip "tamper cannot change a call on $(uname -m)"
	rich_policy
}

@test "whichever call fails, the login is refused with the cause, or its jail is whole" {
	leaves_nothing drive faults "$(size 0 300)"
}

@test "the same holds for an agent that is root in its jail" {
	printf '%s\n' 'user = root' 'capabilities = chown setuid setgid' >>/etc/agentjail.conf.d/policy.conf
	says 0 as bot id -u
	leaves_nothing drive faults "$(size 0 100)"
}

@test "a child that the builder has failed to wait for does not keep the jail from ending" {
	leaves_nothing drive faults wait4
}

@test "whichever call fails, an account that an alert has frozen stays out" {
	afterwards agentjail thaw subject
	install -D /dev/null /run/agentjail/stopped/subject
	drive faults "$(size 0 30)" 'an alert has frozen'
}

@test "whichever call fails, an account with a frozen jail stays out" {
	afterwards disconnect subject
	afterwards agentjail thaw subject
	connect subject
	agentjail freeze subject
	drive faults "$(size 0 30)" 'has a frozen jail'
}

@test "whichever call fails, nobody gets in during an undo" {
	preserve /var/lib/agentjail/undone
	touch /var/lib/agentjail/undone
	drive faults "$(size 0 30)" 'not set up'
}
