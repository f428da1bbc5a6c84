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

@test "AppArmor: with both of Ubuntu's restrictions, a program with a profile of the host's can be signalled" {
	local setting
	for setting in /proc/sys/kernel/apparmor_restrict_unprivileged_{unconfined,userns}; do
		[ ! -e "$setting" ] || { afterwards sh -c "echo 0 >$setting" && echo 1 >"$setting"; }
	done
	echo 'profile napper /usr/bin/python3.* flags=(attach_disconnected) { file, signal, ptrace, unix, }' >"$BATS_TEST_TMPDIR/profile"
	afterwards apparmor_parser -R "$BATS_TEST_TMPDIR/profile"
	apparmor_parser "$BATS_TEST_TMPDIR/profile"
	says $'napper (enforce)\n143' once peer 'mkfifo /tmp/up; python3 -c "import time; print(flush=True); time.sleep(60)" >/tmp/up &
		read </tmp/up; tr -d "\0" </proc/$!/attr/current; kill $!; wait $!; echo $?'
	says 'You are' once peer agentjail status
	prints '' denials
}

@test "Landlock rules that the agent makes write nothing to the host's audit log" {
	needs_landlock_abi 7
	refusals() {
		denials
		grep -c 'blockers=fs.read_file path="/etc/passwd"' /var/log/audit/audit.log || true
	}
	as peer probe sandbox /etc/passwd
	prints 0 refusals
	as alice probe sandbox /etc/passwd
	prints 1 refusals
}
