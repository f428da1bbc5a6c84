load mac

PROFILE=/etc/apparmor.d/agentjail

@test "AppArmor: the label is read back from inside" {
	prints unconfined as alice "$LABEL"
	prints 'agentjail (enforce)' as bot "$LABEL"
}

@test "AppArmor: the monitor and the broker are confined" {
	local monitor
	policy 'allow = pkg.test:443'
	as subject 'getent hosts pkg.test; true'
	monitor=$(jails_of subject monitor)
	prints 'agentjail-monitor (enforce)' ps -o label= -p "$monitor"
	prints 'agentjail-broker (enforce)' ps -o label= -p "$(pgrep -P "$monitor" agentjail-broke)"
	says root: cat /etc/shadow
	fails 'Permission denied' aa-exec -p agentjail-monitor cat /etc/shadow
	fails 'Permission denied' aa-exec -p agentjail-broker cat /etc/shadow
}

@test "AppArmor: it alone refuses a shared secret, and check and verify can tell" {
	share_a_secret
	fails 'AppArmor keeps /etc/ssl/private from every jail' agentjail check
	fails 'Permission denied' as subject cat "$SECRET"
	says "$SECRET" denials

	afterwards apparmor_parser -rK $PROFILE
	grep -v deny $PROFILE | apparmor_parser -rK
	prints dummy as subject cat "$SECRET"
	fails 'not true: a file that all else allows cannot be read' agentjail verify bot
}

@test "AppArmor: a program in a memory file cannot be run" {
	local run='python3 -c "import os; fd = os.memfd_create(\"x\", 0); os.write(fd, open(\"/bin/sh\", \"rb\").read())
os.execve(fd, [\"sh\", \"-c\", \"echo ran\"], {})"'
	prints ran as alice "$run"
	fails 'Permission denied' as bot "$run"
}

@test "AppArmor: a profile that only complains refuses agents, unless it is optional" {
	afterwards apparmor_parser -rK $PROFILE
	apparmor_parser -rK --complain $PROFILE
	policy_is_needed_unless_optional
}
