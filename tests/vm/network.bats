# The network under the MAC policy and real limits. tests/ssh has the details.
load mac
load ../ssh/far

@test "names, addresses and the host's loopback are relayed under the MAC policy, and the rest is refused" {
	serve 5432 database
	policy 'allow = web.test:25 web.test:443 six.test:25 44.128.0.3:25 own.test:22 host.internal:5432'
	prints $'hello from 44.128.0.2\nhello from 3ffe::2\nhello from 44.128.0.3\ndatabase' as subject \
		'for to in web.test/25 six.test/25 44.128.0.3/25 host.internal/5432; do cat </dev/tcp/$to; done'
	prints served client subject get web.test 443 web.test split
	fails reset client subject get web.test 443 evil.test
	fails 'Connection refused' greeting subject web.test 26
	denial_is 'web.test:26 not_allowed'
	fails 'not known' greeting subject own.test 22
	denial_is 'own.test own_address'
	prints '' denials
	[ "$(mac)" != SELinux ] || says agentjail_broker_t cat "/proc/$(broker_of subject)/attr/current"
}

@test "a killed broker is replaced under the MAC policy, with a proxy and a bandwidth" {
	policy 'allow = web.test:25' 'upstream_proxy = proxy.test:3128' 'bandwidth = 1M/s'
	prints 'hello from 44.128.0.3' greeting subject web.test 25
	kill -KILL "$(broker_of subject)"
	prints 'hello from 44.128.0.3' greeting subject web.test 25
	prints '' denials
}
