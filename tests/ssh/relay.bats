# How relayed connections behave, and the broker that relays them.
load helpers
load far

@test "a half-close reaches the server, whose answer still comes back, and the bytes are logged" {
	policy 'allow = web.test:9'
	prints 3000000 client subject upload web.test 9 3000000
	eventually prints '3000000 8 null' last_event connection '"\(.sent) \(.received) \(.error)"'
}

@test "a slow reader loses nothing" {
	policy 'allow = web.test:7'
	prints same client subject dawdle web.test 7 40000000
}

@test "urgent data does not stall the stream or cut it short" {
	policy 'allow = web.test:7'
	prints abcde client subject urgent web.test 7
}

@test "a server's reset arrives as one, after its last words" {
	policy 'allow = web.test:13 web.test:14'
	fails $'last words\nreset' client alice reset web.test 13
	fails $'last words\nreset' client subject reset web.test 13
	fails reset greeting subject web.test 14
	eventually prints ECONNREFUSED last_event connection .error
}

@test "an idle connection stays, and is logged when the jail ends" {
	policy 'allow = web.test:7'
	prints $'a\nb' as subject 'exec 5<>/dev/tcp/web.test/7; echo a >&5; head -n 1 <&5; sleep 6; echo b >&5; head -n 1 <&5
		sleep 300 >/dev/null 2>&1 &'
	disconnect subject
	prints '4 4 true' last_event connection '"\(.sent) \(.received) \(.duration_ms >= 6000)"'
}

@test "max_connections refuses one more, until one has closed" {
	policy 'allow = web.test:7 web.test:25' 'max_connections = 2'
	local two='exec 5<>/dev/tcp/web.test/7 6<>/dev/tcp/web.test/7'
	fails reset as subject "$two; sed '' </dev/tcp/web.test/25"
	denial_is 'web.test:25 max_connections'
	eventually says hello greeting subject web.test 25
}

@test "bandwidth holds all connections together" {
	policy 'allow = web.test:9' 'bandwidth = 200K/s'
	# The cap is a floor on the time, which no load on the test host can break.
	as subject 'for i in 1 2; do head -c 200K /dev/zero >/dev/tcp/web.test/9 & done; wait'
	eventually prints 2 grep -c '"sent":204800' "$AUDIT"
	between 1500 600000 "$(last_event connection .duration_ms)"
}

@test "a lookup that hangs holds up no other" {
	policy 'allow = *.test:25'
	as subject 'for i in {1..20}; do getent hosts slow$i.test >/dev/null 2>&1 & done'
	eventually grep -q slow20 "$FAR/queries"
	says hello as subject 'cat </dev/tcp/quick.test/25 && pgrep getent'
}

@test "a jail has no broker until it uses the network" {
	policy 'allow = web.test:25'
	as subject 'probe serve 8000 mine >/dev/null; cat </dev/tcp/localhost/8000'
	exits 1 broker_of subject
	says hello greeting subject web.test 25
	local broker
	broker=$(broker_of subject)
	disconnect subject
	eventually exits 1 kill -0 "$broker"
}

@test "the broker has no privilege, no files and a filter, and its costs are the jail's" {
	policy 'allow = web.test:25'
	says hello greeting subject web.test 25
	local broker status
	broker=$(broker_of subject)
	status=$(tr -s '\t' ' ' <"/proc/$broker/status")
	contains "Uid: $(($(sed -n 's/^subject:\(.*\):.*/\1/p' /etc/subuid) + 65535)) " "$status"
	for line in 'CapPrm: 0000000000000000' 'NoNewPrivs: 1' 'Seccomp: 2'; do contains "$line" "$status"; done
	prints '' find "/proc/$broker/root/" -mindepth 1 -regextype egrep ! -regex '.*/etc(/(hosts|(resolv|gai|host|nsswitch).conf))?'
	prints 1 grep -c . "/proc/$broker/mountinfo"
	omits unlimited grep -e 'address space' -e 'open files' "/proc/$broker/limits"
	grep -x "$broker" "$(cgroup_of subject)/cgroup.procs"
}

@test "when the broker dies its connections are reset, and the next one knows the same addresses" {
	policy 'allow = web.test:7 web.test:25 other.test:25'
	says hello greeting subject web.test 25
	local address first
	address=$(as subject getent ahostsv4 other.test | awk 'NR == 1 { print $1 }')
	first=$(broker_of subject)
	client subject hold web.test 7 >"$BATS_TEST_TMPDIR/held" &
	eventually grep -q open "$BATS_TEST_TMPDIR/held"
	kill -KILL "$first"
	exits 1 wait $!
	prints $'open\nreset' cat "$BATS_TEST_TMPDIR/held"
	prints 'hello from 44.128.0.3' greeting subject "$address" 25
	[ "$(broker_of subject)" != "$first" ]
	prints 'it died' last_event broker_end .reason
}

@test "the broker dies with a killed monitor" {
	policy 'allow = web.test:25'
	says hello greeting subject web.test 25
	local broker
	broker=$(broker_of subject)
	kill -KILL "$(jails_of subject monitor)"
	eventually exits 1 kill -0 "$broker"
	agentjail list
}

@test "while no broker can start, the network is shut and the jail goes on" {
	policy 'allow = 44.128.0.2:25'
	afterwards chmod 755 /usr/local/libexec/agentjail/agentjail-broker
	chmod 644 /usr/local/libexec/agentjail/agentjail-broker
	exits 124 as subject 'timeout 1 cat </dev/tcp/44.128.0.2/25'
	chmod 755 /usr/local/libexec/agentjail/agentjail-broker
	says hello greeting subject 44.128.0.2 25
}
