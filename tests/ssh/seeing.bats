# log, list, metrics, recordings, max_output and alerts. audit.bats has the log's own file.
load helpers
load far

setup() {
	rm -rf /run/agentjail/{alerts,budgets}
}

@test "log picks events by account, jail, kind and time, across rotated files" {
	policy
	as subject echo first
	mv "$AUDIT" "$AUDIT.1"
	afterwards rm "$AUDIT.1"
	once subject echo second
	once peer echo third
	prints $'echo first\necho second' sh -c 'agentjail log subject --kind command --json | jq -r .command | grep echo'
	says " subject $(jails_of subject) command command=\"echo first\" bytes=10" agentjail log --jail "$(jails_of subject)" --since 1h
	omits second agentjail log --jail "$(jails_of subject)"
	prints $'command\nexit' sh -c 'agentjail log --kind exit,command --json | jq -r .event | sort -u'
	prints '' agentjail log --until 2001-01-01
	prints '' agentjail log --since 2999-01-01T00:00:00Z
	fails 'did you mean denial?' agentjail log --kind denials
	exits 2 agentjail log --since yesterday
}

@test "log -f follows across a rotation, and the agent's text stays text" {
	agentjail log -f --kind command >"$BATS_TEST_TMPDIR/seen" 3>&- &
	afterwards kill $!
	as bot echo before
	eventually grep -q 'echo before' "$BATS_TEST_TMPDIR/seen"
	mv "$AUDIT" "$BATS_TEST_TMPDIR"
	as bot $': "\e]0;x\a\n" user=root'
	eventually says 'command=": \"\\x1b]0;x\\x07\\n\" user=root"' cat "$BATS_TEST_TMPDIR/seen"
}

@test "list and metrics show what a jail has used, open connections included" {
	policy 'allow = web.test:7'
	as subject 'exec 5<>/dev/tcp/web.test/7; echo four >&5; head -n 1 <&5; sleep 300 >/dev/null 2>&1 & probe calls kcmp kcmp'
	prints '[5,5,0,2,true]' jails_of subject 'usage | [.sent, .received, .connections, .denials, .cpu_us > 0] | tojson'
	says '10B       2  running' agentjail list
	says "agentjail_jail_denials_total{account=\"subject\",jail=\"$(jails_of subject)\"} 2" agentjail metrics
	agentjail metrics "$BATS_TEST_TMPDIR/agentjail.prom"
	grep -x 'agentjail_jails{account="subject"} 1' "$BATS_TEST_TMPDIR/agentjail.prom"
	grep -x 'agentjail_events_total{account="subject",class="logins"} 1' "$BATS_TEST_TMPDIR/agentjail.prom"
}

@test "list does not wait for a monitor that has stopped" {
	policy
	connect subject
	local monitor
	monitor=$(jails_of subject monitor)
	afterwards kill -CONT "$monitor"
	kill -STOP "$monitor"
	prints null jails_of subject usage.denials
}

# played: all the output of the last command's recording.
played() {
	jq -jn 'input as $header | inputs | select(.[1] == "o") | .[2]' "$(last_event command .recording)"
}

@test "record keeps a terminal's output whole, out of the agent's reach, and only if asked" {
	policy 'record = yes'
	as subject -qtt -- 'printf "caf\303"; sleep 0.1; printf "\251 \377\0\e[1m\n" >&2; ls /proc/*/fd -l 2>&1 | grep -c cast' </dev/null || true
	equal "$(printf 'café \357\277\275@\e[1m\n0')" "$(played | tr '\0' @ | tr -d '\r')"
	prints '[2,80,24]' jq -cn 'input | [.version, .width, .height]' "$(last_event command .recording)"
	as subject echo plain
	prints null last_event command .recording
	as bot -qtt -- true </dev/null
	prints null last_event command .recording
}

@test "a recording stops at its cap and says so, and the session goes on" {
	policy 'record = yes'
	afterwards rm -r /var/log/agentjail/recordings
	prints end sh -c "ssh -qtt subject@host 'head -c 6M /dev/zero; echo; echo -n end' </dev/null | tail -n 1"
	between 30000000 33554432 "$(stat -c %s "$(last_event command .recording)")"
	says 'the recording is full' tail -n 1 "$(last_event command .recording)"
}

@test "no terminal opens while the account's recordings are full, and only age clears them" {
	policy 'record = yes'
	local old=/var/log/agentjail/recordings/subject/old.cast
	as subject -qtt -- true </dev/null
	truncate -s 1G $old
	fails 'no terminal can be recorded' as subject -qtt -- echo ran </dev/null
	touch -d '31 days ago' $old
	says ran as subject -qtt -- echo ran </dev/null
	[ ! -e $old ]
}

@test "max_output passes exactly that much, of both streams and of a terminal, and ends the command" {
	policy 'max_output = 10K'
	local out=$BATS_TEST_TMPDIR/out
	as subject head -c 10K /dev/zero >"$out"
	prints 10240 stat -c %s "$out"
	fails 'limit reached: max_output = 10K' as subject 'yes | head -c 10241'
	prints max_output last_event limit .limit
	exits 254 as subject 'head -c 4K /dev/zero >&2; sleep 0.1; head -c 1M /dev/zero; sleep 3015' >"$out" 2>/dev/null
	prints 6144 stat -c %s "$out"
	eventually exits 1 pgrep -f 'sleep 3015'
	exits 254 as subject -qtt -- cat /dev/zero >"$out" </dev/null
	equal 10240 "$(tr -dc '\0' <"$out" | wc -c)"
	prints 1048576 sh -c 'head -c 1M /dev/zero | ssh subject@host wc -c'
}

@test "an alert counts across an account's jails, and logs and notifies once in its time" {
	afterwards rm -f /etc/notify /tmp/notified
	printf '#!/bin/sh\ncat >>/tmp/notified\n' >/etc/notify && chmod 755 /etc/notify
	policy 'alert = denials 3/1h log' 'notify = /etc/notify'
	once subject probe calls kcmp kcmp
	once peer probe calls kcmp
	prints '' agentjail log --kind alert
	once subject probe calls kcmp{,,,,,,}
	eventually has_no_jail subject
	prints 'alert subject denial 3 in 1h log' jq -r '"\(.event) \(.account) \(.rule)"' /tmp/notified
	equal 1 "$(agentjail log --kind alert | wc -l)"
}

@test "events that are further apart than its time raise no alert" {
	policy 'alert = command 2 in 1s kill'
	once subject true
	sleep 1.2
	prints alive once subject echo alive
}

@test "an alert can freeze all of the account's jails, or kill them" {
	policy 'alert = denial 2 in 1h freeze'
	afterwards agentjail thaw subject
	connect subject
	once subject 'probe calls kcmp kcmp; sleep 1; echo late' >"$BATS_TEST_TMPDIR/said" &
	eventually prints $'true\ntrue' jails_of subject frozen
	refused 'has a frozen jail'
	omits late cat "$BATS_TEST_TMPDIR/said"
	prints alive as bot echo alive
	agentjail thaw subject
	wait $!
	policy 'alert = denial 2 in 1h kill'
	connect subject
	exits 255 once subject 'probe calls kcmp kcmp; sleep 30'
	eventually has_no_jail subject
	prints kill last_event alert .action
}

@test "an alert's freeze holds after its jail has gone" {
	policy 'alert = denial 1 in 1h freeze'
	afterwards agentjail thaw subject
	once subject probe calls kcmp &
	eventually prints true jails_of subject frozen
	agentjail kill subject
	refused 'an alert has frozen subject'
	agentjail thaw subject
	once subject true
}

@test "the built-in alerts only log, and can be cleared" {
	policy
	prints ran as subject 'probe calls $(yes kcmp | head -n 100) >/dev/null; echo ran'
	prints 'denial 100 in 1m log' last_event alert .rule
	policy 'alert ='
	omits ' log ' agentjail show subject
}

@test "watch refuses the login on a host without BPF LSM, unless that is optional" {
	policy 'watch = yes'
	refused 'or set optional = bpf'
	policy 'watch = yes' 'optional = bpf'
	prints false as subject 'agentjail status --json | jq .layers.watch'
}
