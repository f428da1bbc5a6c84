# What only the newer guest has.
load mac

@test "AppArmor: a jail works where a change of profile is made a stack, as on Ubuntu" {
	afterwards sysctl kernel.apparmor_restrict_unprivileged_unconfined=0
	sysctl kernel.apparmor_restrict_unprivileged_unconfined=1
	prints 'agentjail//&unconfined (enforce)' once peer "$LABEL"
	prints 143 once peer 'sleep 60 & sleep 1; readlink /proc/$!/cwd >/dev/null && kill $!; wait $!; echo $?'
	agentjail verify peer
}

@test "setup and undo leave a socket-activated sshd running" {
	afterwards /src/tests/lab/sshd.sh start
	afterwards systemctl stop ssh.service ssh.socket
	afterwards agentjail setup
	systemctl stop ssh.service
	systemctl start ssh.socket
	once alice true
	agentjail setup --undo
	fails 'Permission denied' once peer true
	agentjail setup
	systemctl is-active ssh.service
	prints agentjail once peer uname -n
}
