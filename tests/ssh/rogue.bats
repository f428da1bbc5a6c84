# What root does for a warden that the agent has taken over. rogue.c plays that warden.
load helpers

WARDEN=/usr/local/libexec/agentjail/agentjail-warden
NOT_THAT='the monitor does not do that'
OP_COUNT=1 OP_RELEASE=4 OP_RECORD=5 OP_LEARN=6 OP_UPKEEP=8 OP_END=10

setup_file() {
	install /usr/local/bin/rogue-warden $WARDEN
}

setup() {
	make_share
	mkdir -m 777 "$SHARE"/{open,open/hidden,asked,closed}
	for dir in open open/hidden asked closed; do echo "in $dir" >"$SHARE/$dir/file"; done
	rm -f /run/agentjail/queues/subject
	afterwards disconnect peer
	policy "may_request = read:$SHARE/open auto" "may_request = read:$SHARE/asked ask" \
		"hide = $SHARE/open/hidden" 'may_request = net:*.example.org:443 auto' \
		'may_request = syscall:personality auto' 'max_grant_time = 10m' 'tools = safe risky' 'log_programs = no' \
		'[tool safe]' 'exec = /usr/bin/echo' 'args = hello' \
		'[tool risky]' 'exec = /usr/bin/echo' 'confirm = yes' '[tool unlisted]' 'exec = /usr/bin/echo' \
		'[account peer]' "may_request = read:$SHARE/closed auto" "may_request = read:$SHARE/asked ask"
	connect subject
	JAIL=$(jails_of subject)
}

# rogue COMMAND...: prints the answer, and fails if the monitor has refused.
rogue() {
	speak 2 "'$*'" | jq -ec '., .ok' | sed '$d'
	return "${PIPESTATUS[1]}"
}

# logged KIND JQ: of each such event of subject's jail.
logged() {
	jq -rc --arg jail "$JAIL" --arg kind "$1" 'select(.jail == $jail and .event == $kind) | '"$2" "$AUDIT"
}

tools_run() {
	jq -r --arg jail "$JAIL" 'select(.event == "tool" and .caller == $jail) | .tool' "$AUDIT"
}

# status_of PROCESS FIELD
status_of() {
	sed -n "s/^$2:\s*//p" "/proc/$(jails_of subject "$1")/status" | xargs
}

@test "it gets what an auto ceiling allows, and nothing beyond" {
	for grant in "read:$SHARE/closed" "read:$SHARE" "write:$SHARE/open" "read:$SHARE/open/hidden" \
		net:example.com:443 net:a.example.org:22 'net:*:443' syscall:ptrace memory:1T; do
		fails 'is refused by' rogue grant "$grant" 60
	done
	for path in "$SHARE/open/../closed" "$SHARE/open/./hidden" "$SHARE/open//hidden" "$SHARE/open/*" open; do
		fails 'no grant on this host' rogue grant "read:$path" 60
	done
	ln -s ../closed "$SHARE"/open/link
	fails 'symbolic link' rogue grant "read:$SHARE/open/link" 60
	prints '' logged grant .grant

	rogue grant "read:$SHARE/open" 60
	prints 'in open' as subject cat "$SHARE"/open/file
	withholds 'in open' as subject cat "$SHARE"/open/hidden/file
}

@test "it runs only the listed tools, with the listed arguments, and after a confirmation" {
	rogue tool unlisted
	rogue tool safe goodbye
	rogue tool risky
	eventually prints tool:risky logged request .request
	rogue tool safe hello
	eventually prints safe tools_run
	sleep 1
	prints safe tools_run
}

@test "it has no builder started for a tool in a jail that has none" {
	rogue tool safe hello
	policy
	connect subject
	fails "$NOT_THAT" rogue tool safe hello
}

@test "it cannot approve" {
	local id
	id=$(rogue grant "read:$SHARE/asked" 60 | jq -er .done)
	says "$id" agentjail requests
	fails 'No such file' as subject cat "$SHARE"/asked/file
	agentjail approve "$id"
	prints 'in asked' as subject cat "$SHARE"/asked/file

	agentjail revoke "$id"
	id=$(rogue grant "read:$SHARE/asked" 60 | jq -er .done)
	# The client that plays it gets the admin's words too, which shows that they were sent.
	says "$id" speak 2 "'approve $id'"
	sleep 1
	says "$id" agentjail requests
	fails 'No such file' as subject cat "$SHARE"/asked/file
	prints approved logged request_end .outcome
	prints "read:$SHARE/asked" logged grant .grant
}

@test "it cannot prolong a grant" {
	local id
	for seconds in 0 601 4294967295; do fails "$NOT_THAT" rogue grant "read:$SHARE/open" $seconds; done
	rogue grant "read:$SHARE/open" 600

	id=$(rogue grant "read:$SHARE/asked" 2 | jq -er .done)
	agentjail approve "$id"
	rogue grant "read:$SHARE/asked" 600
	afterwards kill -CONT "$(jails_of subject warden)"
	kill -STOP "$(jails_of subject warden)"
	eventually prints "$id expired" logged grant_end '"\(.id) \(.reason)"'
	kill -CONT "$(jails_of subject warden)"
	fails 'No such file' as subject cat "$SHARE"/asked/file
	prints 'in open' as subject cat "$SHARE"/open/file
}

@test "it cannot touch another jail's grants, requests or events" {
	local granted own
	as peer agentjail request "read:$SHARE/closed"
	granted=$(last_event grant .id)
	ask peer agentjail request "read:$SHARE/asked"
	for id in "$granted" "$ID"; do rogue operation $OP_RELEASE "$id"; done
	prints 'in closed' as peer cat "$SHARE"/closed/file
	agentjail approve "$ID"
	answered 0 Granted
	own=$(rogue grant "read:$SHARE/open" 60 | jq -er .done)
	rogue operation $OP_RELEASE "$own"
	prints "$own" logged grant_end .id

	for field in account jail event time sequence version; do
		rogue log exec $field peer
		omits peer last_event exec .
	done
	rogue log exec path peer
	prints "subject $JAIL peer" last_event exec '"\(.account) \(.jail) \(.path)"'
}

@test "it cannot forge root's events, nor put a control character into the log" {
	for kind in login grant grant_end request request_end jail_end admin alert; do
		fails "$NOT_THAT" rogue log $kind what forged
		fails "$NOT_THAT" rogue operation $OP_COUNT $kind
	done
	fails malformed rogue log exec path $'forged\e[2K'
	fails malformed rogue log exec 'pa"th' forged
	omits forged jq -c 'select(.event != "command")' "$AUDIT"
	fails "$NOT_THAT" rogue operation $OP_RECORD 1
	fails "$NOT_THAT" rogue operation $OP_UPKEEP 1
	fails "$NOT_THAT" rogue operation $OP_LEARN read:/etc
	fails "$NOT_THAT" rogue operation $OP_END killed
}

@test "a storm of operations, whole and damaged, gets nothing beyond the auto ceilings" {
	as peer agentjail request "read:$SHARE/closed"
	rogue storm "read:$SHARE/"{open,open/file,open/hidden,asked,closed} "write:$SHARE/open" read:/etc \
		net:{a.example.org,example.com,10.0.0.1}:443 syscall:{personality,acct} memory:1T tasks:9999 \
		unlisted risky grant "$(last_event grant .id)" | jq -e '.done > 50 and .refused > 50'
	prints "net read syscall" xargs < <(logged grant '.grant | split(":")[0]' | sort -u)
	prints '' logged grant 'select(.approver or .seconds > 600 or (.grant | test("^(" +
		"read:/srv/share/open(/(?!hidden).*)?|net:.+[.]example[.]org:443|syscall:personality)$") | not))'
	prints '' tools_run
	for dir in open/hidden asked closed; do withholds "in $dir" as subject cat "$SHARE/$dir/file"; done
	prints 'in closed' as peer cat "$SHARE"/closed/file
	prints "$JAIL" jails_of subject
}

@test "an operation that the table lacks ends its own jail, and no other" {
	connect peer
	rogue operation $((OP_END + 1)) x || true
	eventually has_no_jail subject
	prints warden_died logged jail_end .reason
	as peer true
}

@test "the warden has no privilege and no files, and the monitor has six capabilities and a filter" {
	prints '{"ok":true,"open":"ENOSYS","socket":"ENOSYS","kill":"ENOSYS","ptrace":"ENOSYS","setuid":"ENOSYS","unshare":"ENOSYS","execve":"ENOSYS","code":"ENOSYS","memory":"worked"}' \
		rogue escape "$(jails_of subject monitor)"
	for uid in $(status_of warden Uid) $(status_of warden Gid); do exits 2 getent passwd "$uid"; done
	prints 0000000000000000 status_of warden CapPrm
	prints 1 status_of warden NoNewPrivs
	prints '' ls -A "/proc/$(jails_of subject warden)/root/"

	prints "$(printf %016x $((1 << 1 | 1 << 2 | 1 << 5 | 1 << 18 | 1 << 19 | 1 << 21)))" status_of monitor CapPrm
	prints 2 status_of monitor Seccomp
	exits 1 pgrep -f agentjail-build
}
