# Requests for which nobody waits.
load helpers
load far

setup() {
	rm -f /run/agentjail/queues/subject
}

GREET='cat </dev/tcp/web.test/25'

waiting() {
	agentjail requests --json | jq -r ".waiting[] | ${1:-.request}"
}

@test "a connection under an ask ceiling asks by itself, once, and works when that is approved" {
	policy 'may_request = net:web.test:25 ask'
	fails "waits for approval" as subject "$GREET"
	withholds hello as subject "$GREET"
	prints net:web.test:25 waiting
	says "$(waiting .id)" as subject agentjail status
	agentjail approve "$(waiting .id)"
	says hello as subject "$GREET"
}

@test "so does one to an address, and none that is quiet, denied or under no such ceiling" {
	policy 'may_request = net:44.128.0.2:25 ask' 'may_request = net:*.test:443 ask' 'quiet = quiet.test' \
		'deny = denied.test' 'may_request = net:free.example:443 auto'
	for host in quiet.test denied.test other.example free.example; do exits 2 as subject getent hosts $host; done
	withholds hello as subject 'cat </dev/tcp/44.128.0.2/25'
	prints net:44.128.0.2:25 waiting
}

@test "a denial's reason reaches the agent, and a program that tries again does not ask again" {
	policy 'may_request = net:web.test:25 ask'
	withholds hello as subject "$GREET"
	agentjail deny "$(waiting .id)" --reason 'use the mirror'
	fails 'use the mirror' as subject "$GREET"
	prints '' waiting
	fails 'use the mirror' as subject agentjail request net:web.test:25
	ask subject agentjail request net:web.test:25 --reason "'the mirror is down'"
	agentjail approve "$ID"
	answered 0 Granted
}

@test "a flood of connections leaves the agent room to ask" {
	policy 'may_request = net:*.test:443 ask'
	as subject 'for n in {1..50}; do getent hosts $n.test; done; true'
	equal 4 "$(waiting | wc -l)"
	ask subject agentjail request net:wanted.test:443
	agentjail approve "$ID"
	answered 0 Granted
}

@test "a request outlives its caller's time-out and its caller, and asking again joins it" {
	policy 'may_request = net:web.test:25 ask'
	fails 'still waits' as subject agentjail request net:web.test:25 --wait 1s
	local first
	first=$(waiting .id)
	exits 124 as subject timeout 1 agentjail request net:web.test:25
	prints "$first" waiting .id
	ask subject agentjail request net:web.test:25
	equal "$first" "$ID"
	agentjail approve "$ID"
	answered 0 Granted
}

@test "what was approved while its caller was gone is there for the next one, and release withdraws" {
	policy 'may_request = net:web.test:25 ask'
	exits 124 as subject "timeout 1 agentjail request net:web.test:25 -- bash -c '$GREET'"
	agentjail approve "$(waiting .id)"
	says hello as subject "agentjail request net:web.test:25 -- bash -c '$GREET'"
	withholds hello as subject "$GREET"
	as subject agentjail release net:web.test:25
	prints '' waiting
	prints withdrawn last_event request_end .outcome
}

@test "a short id does not approve a request that has taken another's place" {
	policy 'may_request = net:*.test:443 ask'
	ask subject agentjail request net:harmless.test:443
	local short=${ID:0:4}
	as subject pkill -f "'^agentjail request'"
	eventually as subject agentjail release net:harmless.test:443
	ask subject agentjail request net:other.test:443
	fails 'give more digits' agentjail approve "$short"
	agentjail approve "${ID:0:10}"
	answered 0 Granted
}

@test "a request that was refused outright is listed, with lines that work" {
	policy
	afterwards rm -f /var/lib/agentjail/given/subject
	fails refused as subject agentjail request net:web.test:25
	says 'may_request = net:web.test:25 ask' agentjail requests
	sh -c "$(agentjail requests | sed -n 's/.*give it now: //p' | tail -n 1)"
	says hello as subject "$GREET"
}
