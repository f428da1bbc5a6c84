#!/bin/bash
# sshd.sh start|stop|reload: controls the sshd of a test host, and returns when it is ready.
set -euo pipefail
[ -e /etc/agentjail-test-host ] || { echo "sshd.sh: this is not a test host" >&2 && exit 1; }

await() {
	for _ in {1..500}; do
		"$@" && return
		sleep 0.02
	done
	echo "sshd.sh: gave up waiting for: $*" >&2
	exit 1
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
		setsid "$(command -v sshd)" -E /var/log/sshd.log </dev/null >/dev/null 3>&- 4>&-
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
esac
