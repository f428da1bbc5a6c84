# Each test plants one fault.
load helpers

# finds NAME TEXT [COMMAND...]
finds() {
	local report
	(($# > 2)) || set -- "$@" doctor
	! report=$(agentjail "${@:3}" --json) || complain "no finding: $report" || return
	contains "$2" "$(jq -r --arg name "$1" '.findings[] | select(.verdict == "fail" and .name == $name) | .message' <<<"$report")"
}

@test "doctor and verify find nothing on a sound host, with a jail running" {
	connect bot
	says 'bot: found no way around the jail' agentjail doctor
	equal '[true,["capabilities","landlock","limits","mac","mounts","namespaces","seccomp"]]' \
		"$(agentjail verify --json bot | jq -c '[.ok, (.findings | map(.name) | unique)]')"
}

@test "verify works under every shipped profile" {
	local profile
	for profile in debug strict single sealed; do
		policy "profile = $profile"
		says 'a filter is loaded' agentjail verify subject
	done
}

@test "doctor finds an sshd without PAM, or with forwards open" {
	preserve /etc/ssh/sshd_config
	sed -i '1i UsePAM no' /etc/ssh/sshd_config
	finds sshd 'does not use PAM'
	sed -i 1d /etc/ssh/sshd_config
	preserve /etc/ssh/sshd_config.d/0.conf
	printf 'Match User peer\nAllowStreamLocalForwarding yes\n' >/etc/ssh/sshd_config.d/0.conf
	finds sshd 'peer: "AllowStreamLocalForwarding no" is not in force'
}

@test "doctor says whether the host's git can lend projects, and project agrees" {
	says 'present: projects can be lent' agentjail doctor
	afterwards rm /usr/local/bin/git
	printf '#!/bin/sh\necho git version 2.34.1\n' | install /dev/stdin /usr/local/bin/git
	says 'absent: projects need git 2.38 or later, and this is 2.34.1' agentjail doctor
	mkdir "$BATS_TEST_TMPDIR/app"
	fails 'projects need git 2.38 or later, and this is 2.34.1' agentjail project add bot "$BATS_TEST_TMPDIR/app"
}

@test "doctor warns of internal-sftp" {
	preserve /etc/ssh/sshd_config
	sed -i 's/^Subsystem.*/Subsystem sftp internal-sftp/' /etc/ssh/sshd_config
	says 'sshd uses internal-sftp' agentjail doctor
}

@test "doctor finds a line ahead of ours in the PAM stack" {
	preserve /etc/pam.d/sshd
	sed -i '1i session sufficient pam_permit.so' /etc/pam.d/sshd
	finds pam '/etc/pam.d/sshd does not start with our lines'
}

@test "doctor finds a jailsh account outside the group" {
	afterwards userdel stray
	useradd -s /usr/local/bin/jailsh stray
	finds account 'stray is not an agent'
}

@test "doctor finds keys or a home that the agent can write" {
	afterwards chown -R root /var/lib/agentjail/home/peer
	chown peer /var/lib/agentjail/home/peer/.ssh/authorized_keys
	finds keys 'authorized_keys is not owned by root'
	chown peer /var/lib/agentjail/home/peer
	finds account 'the home of peer'
}

@test "doctor finds overlapping ranges" {
	preserve /etc/subuid
	echo "alice:$(($(sed -n 's/^bot:\(.*\):.*/\1/p' /etc/subuid) + 10)):5" >>/etc/subuid
	finds range 'a range of alice overlaps that of bot'
}

@test "doctor finds a crontab" {
	mkdir -p /var/spool/cron/crontabs
	preserve /var/spool/cron/crontabs/peer
	echo '0 0 31 2 * true' >/var/spool/cron/crontabs/peer
	finds jobs 'crontabs/peer would run outside the jail'
}

@test "doctor finds an unjailed process of an agent's uid" {
	setpriv --reuid peer sleep 309 3>&- &
	afterwards kill $!
	eventually pgrep -u peer -x sleep
	finds processes "process $! has its uid outside any jail"
}

@test "verify finds a root that shows the host's secrets" {
	preserve /usr/local/share/agentjail/root.list
	echo /etc/ssh/sshd_config >>/usr/local/share/agentjail/root.list
	finds mounts 'not true' verify bot
}

@test "verify finds a policy that cannot be applied" {
	policy 'read = /absent'
	finds login '/absent: No such file' verify subject
}
