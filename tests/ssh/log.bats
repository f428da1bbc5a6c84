# The log is whole, and holds no secret.
load helpers

# owe CLASS BYTES: as if subject had just logged that much. CLASS is its place in lib/store/audit_budget.c.
owe() {
	afterwards rm -f /run/agentjail/budgets/subject
	python3 -c 'import struct, sys, time
with open("/run/agentjail/budgets/subject", "r+b") as budget:
    budget.seek(16 + 24 * int(sys.argv[1]))
    budget.write(struct.pack("Q", int(time.monotonic() * 1e6) + int(sys.argv[2]) * 1250))' "$@"
}

count_of() {
	jq -n --arg kind "$1" "[inputs | select(.event == \$kind) | select(${2:-true})] | length" "$AUDIT"
}

@test "in a flood, commands are slowed and all logged, an alert goes off, and others are not held up" {
	local text number=0 said=
	afterwards rm /run/agentjail/budgets/subject
	text=$(head -c 4000 /dev/zero | tr '\0' '\1')
	connect subject
	: >"$AUDIT"
	while [ -z "$said" ]; do
		((++number < 5000)) || complain 'never slowed'
		# Shorter towards the end of the budget, or one wait would take half a minute.
		(($(stat -c %s "$AUDIT") < 8330000)) || text=${text:0:100}
		said=$(as subject ": $number $text" </dev/null 2>&1)
	done
	contains 'had to wait' "$said"
	prints "$number $number" echo "$(count_of command)" "$(count_of exit)"
	says suppressed last_event alert .rule
	prints '' once peer true
}

@test "a request that the log could not take is refused" {
	policy 'may_request = syscall:kcmp auto'
	as subject agentjail request syscall:kcmp
	owe 4 9000000
	fails 'try again in' as subject agentjail request syscall:kcmp
	as subject agentjail release --all
	prints released last_event grant_end .reason
}

@test "after a flood to one host, a connection to another is logged" {
	serve 4111 one
	serve 4112 two
	policy 'allow = host.internal:4111 host.internal:4112'
	connect subject
	owe 2 9000000
	: >"$AUDIT"
	as subject 'for port in 4111 4111 4111 4112 4112; do cat </dev/tcp/host.internal/$port; done'
	disconnect subject
	eventually prints 1 count_of jail_end
	prints $'4111\n4112' jq 'select(.event == "connection") | .port' "$AUDIT"
	prints 3 jq -n '[inputs | .counts.connections // empty] | add' "$AUDIT"
}

@test "secrets are masked in commands, reasons, recordings and what notify gets" {
	afterwards rm /etc/dummy-secret /usr/local/bin/notify /tmp/told
	(umask 077 && echo 'dummy\one' >/etc/dummy-secret)
	printf '#!/bin/sh\ncat >>/tmp/told\n' >/usr/local/bin/notify
	chmod 755 /usr/local/bin/notify
	policy 'secret = CONFIGURED /etc/dummy-secret' 'record = yes' 'notify = /usr/local/bin/notify' 'may_request = syscall:kcmp ask'
	prints dummy-two as subject 'env API_TOKEN=dummy-two printenv API_TOKEN'
	prints 'env API_TOKEN=********* printenv API_TOKEN true' last_event command '"\(.command) \(.masked)"'
	says 'dummy\one' as subject -tt -- 'echo "$CONFIGURED"; printf "password: dum"; sleep 0.2; echo my-three' </dev/null
	says password: cat "$(last_event command .recording)"
	ask subject 'agentjail request syscall:kcmp --reason "for $CONFIGURED"'
	omits dummy agentjail requests
	agentjail deny "$ID"
	agentjail run --as subject -- true 'dummy\one' --password dummy-four
	eventually says '"reason":"for ***' cat /tmp/told
	exits 1 grep -rE 'dummy.{1,4}(one|two|four)|y-three.r' /var/log/agentjail /tmp/told
}

@test "a private key given as an argument is neither printed nor logged" {
	local private line said
	new_key private
	private=$(cat "$BATS_TEST_TMPDIR/private")
	said=$(agentjail add new --key "$private" 2>&1 || agentjail key add bot "$private" 2>&1 ||
		agentjail key remove bot -- "$private" 2>&1 || true)
	contains 'that is a private key' "$said"
	said+=$(cat "$AUDIT")
	sed '1d;$d' <<<"$private" | while read -r line; do lacks "$line" "$said"; done
}

@test "log reads older files that are compressed, dated or after a gap, and says when one is damaged" {
	local name
	afterwards sh -c "rm $AUDIT?*"
	for name in -20200101.xz .12 .3.gz .2; do
		echo "{\"event\":\"tool\",\"account\":\"gone\",\"tool\":\"$name\"}" |
			case $name in *.xz) xz ;; *.gz) gzip ;; *) cat ;; esac >"$AUDIT$name"
	done
	prints '-20200101.xz .12 .3.gz .2' sh -c 'agentjail log gone --json | jq -r .tool | xargs'
	echo damaged >"$AUDIT.3.gz"
	fails "$AUDIT.3.gz is damaged" agentjail log gone
	fails 'tool=.2' agentjail log gone
}

@test "log says when a name or a jail is unknown" {
	fails 'did you mean subject?' agentjail log subjct
	fails 'no jail 0123' agentjail log --jail 0123
	agentjail log subject --kind tool
}
