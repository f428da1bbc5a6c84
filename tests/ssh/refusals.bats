# Whatever is broken, agents are refused with a reason and people get in.
load helpers

only_agents_are_refused() {
	refused "$1"
	prints hello once alice echo hello
}

module() {
	grep -om1 '/[^ ]*pam_agentjail.so' /etc/pam.d/sshd
}

@test "a mistake in the configuration" {
	policy 'memroy = 2G'
	only_agents_are_refused 'test.conf:2: "memroy" is not a key in this version; did you mean memory?'
	contains 'did you mean memory?' "$(last_event refusal .reason)"
	fails 'test.conf:2: ' agentjail check
}

@test "a configuration that others can change" {
	policy 'tasks = 100'
	once subject true
	chmod g+w "$POLICY"
	only_agents_are_refused "run: chmod go-w $POLICY"
	chmod 644 "$POLICY"
	chown alice "$POLICY"
	refused 'is not owned by root'
	rm "$POLICY"
	afterwards chmod 755 /etc/agentjail.conf.d
	chmod 777 /etc/agentjail.conf.d
	refused 'agentjail.conf.d can be changed by others'
}

@test "a configuration that is missing, a FIFO, or too large" {
	preserve /etc/agentjail.conf
	rm /etc/agentjail.conf
	only_agents_are_refused '/etc/agentjail.conf: No such file'
	mkfifo -m 600 /etc/agentjail.conf
	refused 'is not a regular file'
	rm /etc/agentjail.conf
	yes '#' | head -c 1048577 >/etc/agentjail.conf
	refused 'File too large'
}

@test "a limit that the host cannot enforce, unless it is optional" {
	policy 'disk = 1G' 'optional ='
	only_agents_are_refused 'or set optional = limits'
	policy 'disk = 1G' 'optional = limits'
	once subject true
}

@test "an audit log that cannot be written" {
	once subject true
	afterwards mv -T "$AUDIT.saved" "$AUDIT"
	afterwards rmdir "$AUDIT"
	mv "$AUDIT" "$AUDIT.saved"
	mkdir "$AUDIT"
	only_agents_are_refused 'open the audit log'
}

@test "a missing builder" {
	preserve /usr/local/libexec/agentjail/agentjail-build
	rm /usr/local/libexec/agentjail/agentjail-build
	only_agents_are_refused 'agentjail-build: No such file'
}

@test "a missing module file" {
	preserve "$(module)"
	rm "$(module)"
	exits 255 once subject true
	serve 4108 host
	exits 255 once subject -W localhost:4108
	prints host once alice -W localhost:4108
}

@test "an agent whose shell is not jailsh" {
	afterwards usermod -s /usr/local/bin/jailsh subject
	usermod -s /bin/bash subject
	only_agents_are_refused 'the shell of subject is not jailsh'
}

@test "an account with jailsh that has left the group gets neither a shell nor a forward" {
	afterwards usermod -aG agentjail-agents subject
	gpasswd -d subject agentjail-agents
	serve 4109 dummy
	withholds ran once subject 'echo ran'
	withholds dummy once subject -W localhost:4109
	prints dummy once alice -W localhost:4109
}

@test "a member of the group that add did not make" {
	afterwards userdel stray
	useradd -p '*' -G agentjail-agents -s /usr/local/bin/jailsh -d /var/lib/agentjail/home/bot stray
	refused 'was not made by "agentjail add"' stray
}

@test "a PAM stack in which an earlier auth line skips ours" {
	preserve /etc/pam.d/sshd
	sed -i '1i auth sufficient pam_permit.so' /etc/pam.d/sshd
	serve 4110 dummy
	withholds ran once subject 'echo ran'
	withholds dummy once subject -W localhost:4110
	contains 'not the first auth line' "$(last_event refusal .reason)"
	prints hello once alice echo hello
}

@test "a person's login reads none of our files and starts no builder" {
	afterwards chmod 755 /usr/local/libexec/agentjail/agentjail-build
	preserve /usr/local/libexec/agentjail/agentjail-build
	afterwards rm -f /tmp/started
	printf '#!/bin/sh\n: >/tmp/started\n' >/usr/local/libexec/agentjail/agentjail-build.new
	mv /usr/local/libexec/agentjail/agentjail-build{.new,}
	chmod 755 /usr/local/libexec/agentjail/agentjail-build
	prints "$(uname -n)" once alice uname -n
	[ ! -e /tmp/started ]
	refused builder
	[ -e /tmp/started ]
}
