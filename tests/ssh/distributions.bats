# setup, on PAM and sshd files in the manner of other distributions. The programs are this host's.
load helpers

# works_on DISTRIBUTION PORT
works_on() {
	local fixture=/src/tests/ssh/distributions/$1 people file
	agentjail setup --undo
	rm -f /etc/ssh/sshd_config.d/*
	cp -r "$fixture/." /etc
	people=$(sshd -T -C user=alice)
	chpasswd <<<$'alice:dummy\npeer:dummy'

	agentjail setup
	says 'Nothing to change' agentjail setup
	agentjail doctor
	prints "$people" sshd -T -C user=alice
	prints "$(head -n 1 "$fixture/pam.d/sshd" | grep PAM-1.0)" sed -n '1{/PAM-1.0/p}' /etc/pam.d/sshd
	prints agentjail once bot uname -n
	prints agentjail with_password dummy peer password uname -n
	fails 'Permission denied' with_password wrong peer password true
	says 'Remote working directory: /home/bot' sftp -b - bot@host <<<pwd
	prints lab-host once alice uname -n
	prints lab-host with_password dummy alice password uname -n
	fails 'Permission denied' with_password wrong alice password true
	serve "$2" host
	prints host once alice -W "localhost:$2"
	fails 'Connection refused' once bot -W "localhost:$2"
	[ ! -e "$fixture/pam.d/crond" ] || grep -q agentjail-agents /etc/pam.d/crond

	agentjail setup --undo
	fails 'Permission denied' once bot -W "localhost:$2"
	prints lab-host once alice uname -n
	while read -r file; do cmp "$fixture/$file" "/etc/$file"; done < <(find "$fixture" -type f -printf '%P\n')
}

@test "setup works on files like Ubuntu's, and undo restores them" {
	works_on ubuntu 4121
}

@test "setup works on files like Fedora's, and undo restores them" {
	works_on fedora 4122
}
