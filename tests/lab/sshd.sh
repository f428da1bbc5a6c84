#!/bin/bash
# sshd.sh start|stop|reload: controls the sshd of a test host, and returns when it is ready.
# sshd.sh check: has alice log in, and if she cannot, says why.
# sshd.sh exempt: keeps sshd from blocking 127.0.0.1, from where tests fail to log in on purpose.
set -euo pipefail
[ -e /etc/agentjail-test-host ] || { echo "sshd.sh: this is not a test host" >&2 && exit 1; }

# The child that serves a connection has no stderr, so a library that it lacks is in no log. Under
# -i it has one.
give_up() {
	echo "sshd.sh: $*"
	tail -n 5 /var/log/sshd.log 2>/dev/null || true
	echo SSH-2.0-lab | timeout 10 "$(command -v sshd)" -i -e -o LogLevel=quiet >/dev/null || true
	exit 1
} >&2

await() {
	for _ in {1..500}; do
		"$@" && return
		sleep 0.02
	done
	give_up "gave up waiting for: $*"
}

listens() {
	[ -s /run/sshd.pid ] && grep -q ':0016 00000000:0000 0A' /proc/net/tcp
}

silent() {
	! grep -q ':0016 00000000:0000 0A' /proc/net/tcp
}

case $1 in
start)
	if [ -d /run/systemd/system ]; then
		systemctl reset-failed ssh
		systemctl start ssh
	else
		mkdir -p /run/sshd
		setsid "$(command -v sshd)" -E /var/log/sshd.log </dev/null >/dev/null 3>&- 4>&- ||
			give_up "sshd does not start"
	fi
	await listens
	;;
stop)
	if [ -d /run/systemd/system ]; then systemctl stop ssh; else kill "$(cat /run/sshd.pid)"; fi
	await silent
	;;
reload)
	pid=$(cat /run/sshd.pid)
	rm /run/sshd.pid
	kill -HUP "$pid"
	await listens
	;;
check)
	said=$(ssh -n alice@host true 2>&1) || give_up "a person cannot log in to the test host: $said"
	;;
exempt)
	# From OpenSSH 9.8. Other loopback addresses keep the stock penalties.
	! sshd -G 2>/dev/null | grep -i '^PerSourcePenalties ' >/dev/null ||
		echo 'PerSourcePenaltyExemptList 127.0.0.1' >>/etc/ssh/sshd_config
	;;
esac
