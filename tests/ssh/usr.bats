# The host's /usr in a live jail. /usr/local is the part that the test host can write.
load helpers

setup() {
	policy
}

@test "a program that the host installs, and then replaces, is found in a live jail" {
	exits 127 as subject newcomer
	afterwards rm /usr/local/bin/newcomer
	printf '#!/bin/sh\necho %s\n' first | install /dev/stdin /usr/local/bin/newcomer
	prints first as subject newcomer
	rm /usr/local/bin/newcomer
	printf '#!/bin/sh\necho %s\n' second | install /dev/stdin /usr/local/bin/newcomer
	prints second as subject newcomer
}

@test "root's files there are root's, and not even one that anyone may write can be written" {
	afterwards rm -r /usr/local/open
	install -d -m 777 /usr/local/open
	install -m 666 /dev/null /usr/local/open/file
	prints root as subject stat -c %U /usr/bin/env
	fails 'Read-only' as subject 'echo x >/usr/local/open/file'
	fails 'Read-only' as subject 'touch /usr/local/open/new'
	as alice 'echo x >/usr/local/open/file'
}

@test "the host's sockets and FIFOs there are shut" {
	serve /usr/local/host.sock greeting
	afterwards rm /usr/local/host.fifo
	mkfifo -m 666 /usr/local/host.fifo
	prints greeting as alice probe call /usr/local/host.sock
	as alice ': <>/usr/local/host.fifo'
	fails EACCES as subject probe call /usr/local/host.sock
	fails 'Permission denied' as subject ': <>/usr/local/host.fifo'
}

@test "agentjail stays the jail's own command when the host replaces its own" {
	says 'under the profile' as subject agentjail status
	cp -p /usr/local/bin/agentjail{,.new}
	mv /usr/local/bin/agentjail{.new,}
	says 'under the profile' as subject agentjail status
}
