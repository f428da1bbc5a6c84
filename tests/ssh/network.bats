# Which names, addresses and ports a jail reaches. relay.bats has how the connections behave.
load helpers
load far

@test "an allowed name and port works, and the host's people see the same server" {
	policy 'allow = web.test:25'
	prints 'hello from 44.128.0.2' greeting alice web.test 25
	prints 'hello from 44.128.0.2' greeting subject web.test 25
	says 44.128.16. as subject getent ahostsv4 web.test
	says 'web.test:25' as subject agentjail status
	exits 1 as subject 'env | grep -i -e proxy -e preload'
}

@test "a denied name fails, is logged, and never reaches the resolver" {
	policy 'allow = web.test:25'
	fails 'Name or service not known' greeting subject stolen-data.test 25
	denial_is 'stolen-data.test not_allowed'
	fails 'Name or service not known' greeting bot stolen-data.test 25
	omits stolen-data cat "$FAR/queries"
	says hello greeting alice stolen-data.test 25
	contains stolen-data "$(cat "$FAR/queries")"
}

@test "another port of an allowed name, and its literal address, are refused at connect and logged" {
	policy 'allow = web.test:25 other.test:26'
	says hello greeting alice web.test 26
	fails '' greeting subject web.test 0
	denial_is 'web.test not_allowed'
	fails 'connect: Connection refused' greeting subject web.test 26
	denial_is 'web.test:26 not_allowed'
	for user in subject bot; do
		fails 'connect: Connection refused' greeting $user 44.128.0.2 25
		denial_is '44.128.0.2:25 not_allowed'
		fails 'connect: Connection refused' greeting $user 3ffe::2 25
		denial_is '[3ffe::2]:25 not_allowed'
	done
}

@test "letter case and a last dot change nothing, in the rule or in the lookup" {
	policy 'allow = Web.Test.:25 *.pub.test:25' 'deny = BAD.pub.test.'
	says hello greeting subject WEB.test. 25
	says hello greeting subject a.b.pub.test 25
	fails 'not known' greeting subject Bad.Pub.Test. 25
	denial_is 'bad.pub.test denied'
	fails 'not known' greeting subject pub.test 25
	fails 'not known' greeting subject xpub.test 25
}

@test "a name with odd bytes is refused, and stays text in the log" {
	policy 'allow = *:25'
	as subject 'printf "\0\1\1\0\0\1\0\0\0\0\0\0\10web.test\4\33[2J\0\0\1\0\1" >/dev/udp/198.18.0.2/53'
	denial_is 'web?test.?[2J bad_name'
}

@test "a name is resolved once, and the address that was checked is the one dialled" {
	policy 'allow = once.test:25'
	says hello greeting subject once.test 25
	prints 1 grep -c '^once.test 1$' "$FAR/queries"
	eventually prints 'once.test 44.128.0.2 25 0 22' last_event connection '"\(.name) \(.address) \(.port) \(.sent) \(.received)"'
}

@test "IPv6 hosts work by name and by address, and a dead address is passed over" {
	policy 'allow = six.test:25 dual.test:25 [3ffe::2]:26'
	prints 'hello from 3ffe::2' greeting subject six.test 25
	prints 'hello from 3ffe::2' greeting subject 3ffe::2 26
	prints 'hello from 44.128.0.2' greeting subject dual.test 25
}

@test "an allowed name that does not exist says so" {
	policy 'allow = absent.test:25'
	fails 'Name or service not known' greeting subject absent.test 25
	contains absent.test "$(cat "$FAR/queries")"
}

@test "the host's own hosts file counts, also when it changes under a live jail" {
	preserve /etc/hosts
	policy 'allow = absent.test:25'
	fails 'not known' greeting subject absent.test 25
	echo '44.128.0.3 absent.test' >>/etc/hosts
	eventually prints 'hello from 44.128.0.3' greeting subject absent.test 25
}

@test "an allowed name that resolves inward is refused" {
	afterwards kill "$(python3 -m http.server -b :: 2525 >/dev/null 2>&1 3>&- 4>&- & echo $!)"
	eventually as alice ': </dev/tcp/own.test/2525'
	policy 'allow = *.test:25 *.test:2525'
	for each in private:25:private mapped:25:private own:2525:own own6:2525:own loop:2525:own; do
		IFS=: read -r name port reason <<<"$each"
		as alice ": </dev/tcp/$name.test/$port"
		fails 'not known' as subject ": </dev/tcp/$name.test/$port"
		denial_is "$name.test ${reason}_address"
	done
	prints 'hello from 44.128.0.2' greeting subject mixed.test 25
}

@test "allow_private opens a range to allowed names, but not to literals or to the host itself" {
	policy 'allow = private.test:25 own-private.test:22' 'allow_private = 10.77.0.0/24'
	prints 'hello from 10.77.0.2' greeting subject private.test 25
	fails 'refused' greeting subject 10.77.0.2 25
	says SSH as alice 'head -n 1 </dev/tcp/own-private.test/22'
	fails 'not known' greeting subject own-private.test 22
	denial_is 'own-private.test own_address'
}

@test "an address rule opens its range and ports, and deny beats it" {
	policy 'allow = 10.77.0.0/24:22-25 private.test:25-26 44.128.0.0/24:25' 'deny = 44.128.0.3'
	prints 'hello from 10.77.0.2' greeting subject 10.77.0.2 25
	prints 'hello from 10.77.0.2' greeting subject private.test 25
	says hello greeting subject 44.128.0.2 25
	fails 'reset' greeting subject private.test 26
	denial_is 'private.test:26 private_address'
	fails 'reset' greeting subject 10.77.0.1 22
	denial_is '10.77.0.1:22 own_address'
	fails 'reset' greeting subject 44.128.0.3 25
	denial_is '44.128.0.3:25 denied'
}

@test "*:PORT opens any public host but the denied, and nothing inward" {
	policy 'allow = *:25 *:22' 'deny = *.bad.test 44.128.0.3'
	says hello greeting subject any.test 25
	says hello greeting subject 44.128.0.2 25
	fails 'not known' greeting subject x.bad.test 25
	fails 'not known' greeting subject other.test 25
	denial_is 'other.test denied'
	fails 'reset' greeting subject 10.77.0.2 25
	fails 'not known' greeting subject host.internal 22
}

@test "host.internal opens one port of the host's loopback" {
	serve 5432 database
	serve 5433 other
	policy 'allow = host.internal:5432'
	prints database greeting subject host.internal 5432
	fails 'refused' greeting subject host.internal 5433
	fails 'refused' greeting subject 127.0.0.1 5432
}

@test "UDP and ICMP do not leave" {
	policy 'allow = web.test:* 44.128.0.2:*'
	as subject 'echo by-name >/dev/udp/web.test/7; echo by-address >/dev/udp/44.128.0.2/7'
	denial_is '44.128.0.2:7 not_tcp'
	as alice 'echo person >/dev/udp/web.test/7'
	eventually prints person cat "$FAR/datagrams"
	prints 'socket,2,2,1 EACCES' as subject probe calls socket,2,2,1
	prints lo as subject 'sed -n "s/^ *\(.*\):.*/\1/p" /proc/net/dev | grep -v -e tun -e sit -e gre -e vti -e erspan -e tnl'
}

@test "the agent can run its own server on a port that it also reaches outside" {
	policy 'allow = web.test:3128 web.test:25' 'user = root' 'capabilities = net_bind_service'
	as subject 'probe serve 25 mine'
	prints mine greeting subject localhost 25
	says hello greeting subject web.test 25
	as subject 'exec 5</dev/tcp/web.test/3128; python3 -m http.server 3128 >/dev/null 2>&1 &'
	eventually as subject ': </dev/tcp/localhost/3128 </dev/tcp/198.18.0.1/3128'
}

@test "a hello with another server name is refused, whole or split and large, on any port" {
	policy 'allow = web.test:443 web.test:4433 other.test:443 other.test:4433'
	for port in 443 4433; do
		for pieces in whole split; do
			prints served client subject get web.test $port web.test $pieces
			prints served client subject get web.test $port OTHER.test $pieces
			fails reset client subject get web.test $port evil.test $pieces
			denial_is "evil.test:$port server_name"
		done
	done
	omits evil cat "$FAR/hellos"
	prints served client alice get web.test 443 evil.test split
}

@test "a TLS port takes no hello without a name, and nothing else but SSH" {
	policy 'allow = web.test:443 web.test:8443 web.test:7 44.128.0.3:443'
	prints served client alice get web.test 443
	fails reset client subject get web.test 443
	denial_is 'web.test:443 no_server_name'
	prints served client subject get 44.128.0.3 443
	prints GET client subject say web.test 7 GET
	fails reset client subject say web.test 8443 GET
	prints SSH-2.0-x client subject say web.test 8443 SSH-2.0-x
	fails reset client subject say web.test 8443 '\x16\x03\x01\x00\x09\x01'
	denial_is 'web.test:8443 bad_hello'
}

@test "a server that speaks first is heard without a word from the client, on a TLS port too" {
	policy 'allow = web.test:465'
	says hello greeting subject web.test 465
}

@test "a preset stands for its hosts, and a wrong one is an error with its place" {
	policy 'allow = @PyPI'
	prints served client subject get files.pythonhosted.org 443 files.pythonhosted.org
	fails 'not known' greeting subject upload.pypi.org 443
	policy 'allow = @pipy'
	fails 'test.conf:2: there is no preset @pipy; choose from: @anthropic' agentjail check
	refused 'there is no preset @pipy'
}

@test "the most rules that a policy can have load" {
	policy "allow = $(for i in {1..1023}; do printf '[3ffe:%x::/32]:%d-%d ' "$i" "$i" $((i + 9)); done) 44.128.0.2:25"
	says hello greeting subject 44.128.0.2 25
}

@test "upstream_proxy carries allowed connections, by name, and nothing else" {
	serve 5432 database
	policy 'upstream_proxy = http://proxy.test:3128/' \
		'allow = web.test:25 web.test:443 intranet.test:25 mixed.test:25 44.128.0.2:26 host.internal:5432'
	prints 'hello from 44.128.0.3' greeting subject web.test 25
	prints 'hello from 44.128.0.3' greeting subject intranet.test 25
	prints 'hello from 44.128.0.3' greeting subject 44.128.0.2 26
	prints database greeting subject host.internal 5432
	fails 'not known' greeting subject mixed.test 25
	fails 'not known' greeting subject other.test 25
	prints $'web.test:25\nintranet.test:25\n44.128.0.2:26' cut -d' ' -f2 "$FAR/proxied"
	prints served client subject get web.test 443 web.test
	fails reset client subject get web.test 443 evil.test
}

@test "no_proxy names what is reached directly, and opens nothing" {
	: >"$FAR/proxied"
	afterwards truncate -s 0 "$FAR/proxied"
	policy 'upstream_proxy = 44.128.0.2:3128' 'allow = *.test:25 web.test:26' 'no_proxy = web.test:25, 44.128.0.3 10.77.0.0/16'
	prints 'hello from 44.128.0.2' greeting subject web.test 25
	prints 'hello from 44.128.0.3' greeting subject other.test 25
	prints 'hello from 44.128.0.3' greeting subject web.test 26
	prints web.test:26 cut -d' ' -f2 "$FAR/proxied"
	withholds hello greeting subject private.test 25
	withholds hello greeting subject 10.77.0.2 25
	withholds hello greeting subject 44.128.0.3 26
	change 'upstream_proxy = 44.128.0.2:3128' 'allow = web.test:25'
	prints 'hello from 44.128.0.3' greeting subject web.test 25
}

@test "behind a proxy, a name that could not be checked for too many lookups is not passed on" {
	policy 'upstream_proxy = 44.128.0.2:3128' 'allow = *.test:25'
	as subject 'for i in {1..64}; do getent ahostsv4 slow-$i.test >/dev/null 2>&1 & done'
	eventually prints 64 grep -c '^slow-.* 1$' "$FAR/queries"
	fails 'unchecked.test: ' greeting subject unchecked.test 25
	omits unchecked cat "$FAR/proxied" "$FAR/queries"
}

@test "the proxy's password comes from a root-only file, and its refusal is logged" {
	afterwards rm /etc/proxy-password
	policy 'upstream_proxy = 44.128.0.2:3129' 'allow = web.test:25'
	fails reset greeting subject web.test 25
	eventually prints 'true proxy_407' last_event connection '"\(.proxied) \(.error)"'
	echo user:dummy >/etc/proxy-password
	policy 'upstream_proxy = 44.128.0.2:3129 /etc/proxy-password' 'allow = web.test:25'
	refused 'chmod 600 /etc/proxy-password'
	fails 'chmod 600' agentjail check
	chmod 600 /etc/proxy-password
	says hello greeting subject web.test 25
	omits proxy as subject agentjail status --json
}

@test "a flood of denials is counted, not logged one by one" {
	policy
	as subject 'for i in {1..300}; do : </dev/tcp/44.128.0.2/1 || : </dev/tcp/44.128.0.2/$((1000 + i)); done 2>/dev/null; true'
	local jail
	jail=$(jails_of subject)
	disconnect subject
	prints 600 jq -n --arg jail "$jail" '[inputs | select(.jail == $jail) | .count] | add' "$AUDIT"
	between 100 300 "$(grep -c "$jail" "$AUDIT")"
}
