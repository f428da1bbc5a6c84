# For the stress tests.
load ../ssh/helpers

# size FULL SHORT
size() {
	if [ -n "$SHORT" ]; then echo "$2"; else echo "$1"; fi
}

# drive SCRIPT ARGUMENT...: its last line, the tally, shows also when it succeeds.
drive() {
	local said
	said=$(python3 "/src/tests/stress/$1.py" "${@:2}" 2>&1 3>&-) || complain "$said" || return
	echo "# $said" >&3
}

inventory() {
	python3 /src/tests/stress/inventory.py
}

# leaves_nothing COMMAND...
leaves_nothing() {
	local before
	before=$(inventory)
	"$@"
	diff <(echo "$before") <(inventory)
}

rich_policy() {
	make_share
	mkdir -p "$SHARE"/out /srv/{granted,served}
	chmod 777 /srv/granted
	afterwards umount -l /srv/served
	mount -t ramfs none /srv/served
	echo served >/srv/served/open
	echo open >"$SHARE"/open
	echo hidden >"$SHARE"/hidden
	(umask 077 && echo dummy >/etc/agentjail-token)
	preserve /etc/agentjail.conf.d/policy.conf
	cp /src/tests/stress/policy.conf /etc/agentjail.conf.d
}

# own_memory PID...: in kilobytes, all together.
own_memory() {
	local pid
	for pid; do cat "/proc/$pid/status"; done | awk '/^RssAnon:/ { sum += $2 } END { print sum }'
}

descriptors() {
	find "/proc/$1/fd" -mindepth 1 | wc -l
}
