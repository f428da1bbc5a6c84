# Requests that wait for an admin.
load helpers

setup() {
	make_share
	echo text >"$SHARE"/file
	rm -f /run/agentjail/queues/subject
}

# notifier LINE...: writes the script that $NOTIFY names.
NOTIFY='notify = /etc/notify'
notifier() {
	afterwards rm -f /etc/notify /tmp/notified
	printf '%s\n' '#!/bin/bash' "$@" >/etc/notify
	chmod 755 /etc/notify
}

@test "an approval grants what was shown, once" {
	policy "may_request = read:$SHARE ask"
	ask subject "agentjail request read:$SHARE --for 10m --reason 'to test' -- cat $SHARE/file"
	fails 'No such file' as subject cat "$SHARE"/file
	prints "$ID waiting subject 10m read:$SHARE the agent says: to test" sh -c 'agentjail requests | tail -n 2 | xargs'
	says "Approved $ID of subject" env SUDO_USER=alice agentjail approve "$ID"
	answered 0 text
	prints "$ID alice 600" last_event grant '"\(.id) \(.approver) \(.seconds)"'
	fails 'is waiting' agentjail approve "$ID"
	fails 'No such file' as subject cat "$SHARE"/file
}

@test "a denial, a time-out and a withdrawal all grant nothing" {
	policy "may_request = read:$SHARE ask"
	ask subject agentjail request read:"$SHARE"
	agentjail deny "$ID"
	answered 1 'the approver has denied'
	fails 'no admin has answered in time' as subject agentjail request read:"$SHARE" --wait 1s
	as subject agentjail release read:"$SHARE"
	prints withdrawn last_event request_end .outcome
	fails 'is waiting' agentjail approve "$(last_event request .id)"
	fails 'No such file' as subject cat "$SHARE"/file
}

@test "a part that needs approval needs it within an automatic whole too" {
	mkdir "$SHARE"/{open,closed}
	policy "may_request = read:$SHARE auto" "may_request = read:$SHARE/closed ask"
	says Granted as subject agentjail request read:"$SHARE"/open
	for path in $SHARE $SHARE/closed; do fails 'no admin' as subject agentjail request "read:$path" --wait 1s; done
}

@test "a path that has become a link by the time of the approval is refused" {
	mkdir "$SHARE"/dir
	policy "may_request = read:$SHARE ask"
	ask subject agentjail request read:"$SHARE"/dir
	rmdir "$SHARE"/dir && ln -s /etc "$SHARE"/dir
	fails 'symbolic link' agentjail approve "$ID"
	answered 1 'symbolic link'
}

@test "an agent cannot approve, and nor can a person without root" {
	policy "may_request = read:$SHARE ask"
	ask subject agentjail request read:"$SHARE"
	says "$ID" speak 5
	says 'not for an agent to ask' speak 7 "$ID"
	fails 'not a command' as subject agentjail approve "$ID"
	fails 'needs root' as alice agentjail approve "$ID"
	says 'unknown verb' speak 99
	agentjail approve "$ID"
	answered 0 Granted
}

@test "the example in the manual speaks the protocol" {
	policy 'may_request = net:example.org:443 auto'
	says "'grant': 'net:example.org:443'" as subject python3 - < <(sed -n '/^```python/,/^```/ { /^```/!p }' /src/docs/protocol.md)
}

@test "an account can have eight requests waiting or unapproved, across its jails" {
	policy "may_request = read:$SHARE ask"
	for _ in {1..8}; do once subject agentjail request read:"$SHARE" --wait 1s 2>/dev/null & done
	wait
	fails '8 requests of this account' as subject agentjail request read:"$SHARE"
}

@test "the agent's text cannot forge a line or move the approver's cursor" {
	policy "may_request = read:$SHARE ask"
	fails 'only printable' as subject "agentjail request $'read:$SHARE/\e[2K'"
	ask subject "agentjail request 'read:$SHARE/a    b' --reason $'x\e[1A\r\n0123 waiting bot\u202e'"
	local shown
	shown=$(agentjail requests)
	equal 3 "$(wc -l <<<"$shown")"
	contains "read:$SHARE/a\\x20\\x20\\x20\\x20b" "$shown"
	contains 'the agent says: x\x1b[1A\x0d\n0123 waiting bot\xe2\x80\xae' "$shown"
	agentjail deny "$ID"
}

@test "notify gets the request as JSON, as nobody" {
	notifier '(cat; id -u; grep CapEff /proc/self/status; ls /proc/self/fd) >/tmp/notified.new; mv /tmp/notified{.new,}'
	policy "may_request = read:$SHARE ask" "$NOTIFY"
	ask subject agentjail request read:"$SHARE" --reason "'\$(id)'"
	eventually test -e /tmp/notified
	prints "request $ID subject read:$SHARE 300 \$(id)" jq -rn 'input | "\(.event) \(.id) \(.account) \(.request) \(.seconds) \(.reason)"' /tmp/notified
	prints '65534 CapEff: 0000000000000000 0 1 2 3' sh -c 'tail -n +2 /tmp/notified | xargs'
	agentjail deny "$ID"
}

@test "a notify that hangs holds nothing up, and is killed with its children" {
	notifier 'setsid sleep 3012 & sleep 3012'
	policy "may_request = read:$SHARE ask" "$NOTIFY"
	ask subject agentjail request read:"$SHARE"
	eventually prints 2 pgrep -cf '^sleep 3012'
	agentjail approve "$ID"
	answered 0 Granted
	eventually prints 'it ran for 10 seconds' last_event notify_failed .reason
	exits 1 pgrep -f '^sleep 3012'
}

@test "a notify that others can change is not run" {
	notifier 'touch /tmp/notified'
	chmod 757 /etc/notify
	policy "may_request = read:$SHARE ask" "$NOTIFY"
	fails /etc/notify agentjail check
	ask subject agentjail request read:"$SHARE"
	says /etc/notify last_event notify_failed .reason
	agentjail deny "$ID"
	[ ! -e /tmp/notified ]
}

@test "the manual's webhook gets the request, in which the agent can mention nobody" {
	notifier "$(sed -n '/^#!\/bin\/sh$/,/^```/ { /^```/!p }' /src/docs/grants.md)"
	afterwards rm /etc/agentjail-webhook
	install -m 640 -g nogroup <(echo 'url = "http://127.0.0.1:8099/hook"') /etc/agentjail-webhook
	python3 - >"$BATS_TEST_TMPDIR/posted" 2>/dev/null 3>&- <<-'EOF' &
		from http.server import BaseHTTPRequestHandler, HTTPServer
		class Hook(BaseHTTPRequestHandler):
		    def do_POST(self):
		        print(self.rfile.read(int(self.headers["Content-Length"])).decode(), flush=True)
		        self.send_response(200)
		        self.end_headers()
		HTTPServer(("127.0.0.1", 8099), Hook).handle_request()
	EOF
	eventually says :8099 ss -ltn
	policy "may_request = read:$SHARE ask" "$NOTIFY"
	ask subject "agentjail request 'read:$SHARE/<!channel>'"
	eventually test -s "$BATS_TEST_TMPDIR/posted"
	prints "subject on lab-host: read:$SHARE/&lt;!channel&gt; $ID" jq -r .text "$BATS_TEST_TMPDIR/posted"
	agentjail deny "$ID"
}

@test "no length of paths hides a jail's grants from the admin" {
	local id
	policy "may_request = read:$SHARE auto"
	as subject "agentjail request read:$SHARE; for n in {10..40}; do
		agentjail request read:$SHARE/\$n/$(printf "$(printf 'é%.0s' {1..100})/%.0s" {1..9})$(printf 'é%.0s' {1..90}) || exit; done" >/dev/null
	policy_has() { agentjail requests --json | jq "$1"; }
	prints 32 policy_has '.grants | length'
	id=$(policy_has '.grants[-1].id')
	agentjail revoke "${id//\"/}"
}
