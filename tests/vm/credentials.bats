# Credentials under the MAC policy. tests/ssh has the details.
load mac
load ../ssh/far
load ../ssh/forge

@test "a credential is added under the MAC policy, by a proxy that has a profile of its own" {
	local label
	with_api 'http = GET /hello' 'http = DELETE /hello ask'
	prints welcome fetch https://web.test/hello
	prints welcome as subject env -i curl -sS --http1.1 https://web.test/hello
	fails 'no http line' fetch https://web.test/admin
	ask subject curl -sS -X DELETE https://web.test/hello
	agentjail approve "$ID"
	answered 0 welcome
	label=$(ps -o label= -p "$(proxy_of subject)")
	[[ $label == 'agentjail-proxy (enforce)' || $label == *:agentjail_proxy_t:* ]]
	kill -KILL "$(proxy_of subject)"
	prints welcome fetch https://web.test/hello
	prints '' denials
	is_nowhere "$TOKEN"
}

@test "a credential's command, and a tool's credential, work under the MAC policy" {
	afterwards rm /usr/local/sbin/mint
	printf '#!/bin/sh\ncat %s\n' "$TOKEN_FILE" >/usr/local/sbin/mint
	chmod 700 /usr/local/sbin/mint
	policy 'user = sudo' 'allow = web.test:443' 'credentials = api' 'tools = ticket' "${API[@]:0:3}" 'command = /usr/local/sbin/mint' \
		'[tool ticket]' 'exec = /usr/bin/curl' 'args = -sS https://web.test/hello' 'allow = web.test:443' 'credentials = api'
	prints welcome fetch https://web.test/hello
	prints welcome as subject agentjail tool ticket -sS https://web.test/hello
	prints '' denials
}
