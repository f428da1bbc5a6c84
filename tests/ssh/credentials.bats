# Credentials that the proxy adds on the way. pushes.bats has git, and http.bats the protocols.
load helpers
load far
load forge

@test "credentials: the server gets the value, and the jail has only a stand-in" {
	with_api 'variable = API_TOKEN'
	prints welcome fetch 'https://web.test/hello?page=private'
	contains "authorization: Bearer $TOKEN" "$(arrived .headers)"
	prints agentjail-stand-in as subject printenv API_TOKEN
	eventually prints 'api GET web.test 443 /hello 200' \
		last_event credential '"\(.credential) \(.method) \(.host) \(.port) \(.path) \(.status)"'
	omits private agentjail log subject --kind credential
	is_nowhere "$TOKEN"

	policy 'allow = web.test:443'
	fails 'who are you' fetch https://web.test/hello
}

@test "credentials: the proxy starts at first use, with its own uid, no files and a filter" {
	local proxy
	with_api
	prints welcome fetch https://other.test/open
	exits 1 proxy_of subject
	fetch https://web.test/hello
	proxy=$(proxy_of subject)
	says $'Seccomp:\t2' cat "/proc/$proxy/status"
	says $'CapPrm:\t0000000000000000' cat "/proc/$proxy/status"
	prints '' ls -A "/proc/$proxy/root/"
	prints "$proxy" pgrep -u "$(stat -c %u "/proc/$proxy")"

	policy 'allow = web.test:443'
	fetch https://web.test/open
	exits 1 proxy_of subject
	omits CERT as subject env
}

@test "credentials: other hosts stay end to end, and no redirect is followed" {
	policy 'allow = web.test:443 web.test:4433 other.test:443' 'credentials = api' "${API[@]}"
	says 'issuer: CN=agentjail authority' fetch -v https://web.test/hello
	says 'issuer: CN=far' fetch -v https://other.test/open
	says 'issuer: CN=far' fetch -v https://web.test:4433/open
	prints 302 fetch -w '%{http_code}' 'https://web.test/redirect?https://other.test/open'
	contains /redirect "$(arrived .target)"
	prints welcome fetch -L 'https://web.test/redirect?https://other.test/open'
	equal /open "$(arrived .target)"
	omits authorization arrived .headers
}

@test "credentials: one opens no host, and its dial follows the network's rules" {
	: >"$FAR/requests"
	policy 'credentials = api' "${API[@]}"
	fails web.test fetch https://web.test/hello
	says 'the credential api opens no host; add allow = web.test:443' agentjail check
	policy 'allow = own.test:443' 'credentials = api' "${API[@]/web.test/own.test}"
	fails 'it leads to this host' fetch https://own.test/hello
	nothing_arrived

	policy 'allow = web.test:443' 'upstream_proxy = other.test:3128' 'credentials = api' "${API[@]}"
	prints welcome fetch https://web.test/hello
	says 'CONNECT web.test:443' cat "$FAR/proxied"
}

@test "credentials: a server that the host does not trust gets nothing" {
	: >"$FAR/requests"
	policy 'allow = unnamed.test:443' 'credentials = api' "${API[@]/web.test/unnamed.test}"
	fails 'does not trust its certificate: hostname mismatch' fetch https://unnamed.test/hello
	preserve "$BUNDLE"
	cat "$BATS_FILE_TMPDIR/bundle" >"$BUNDLE"
	with_api
	fails 'does not trust its certificate: self-signed' fetch https://web.test/hello
	nothing_arrived
	cat "$FAR/cert.pem" >>"$BUNDLE"
	eventually prints welcome fetch https://web.test/hello
}

@test "credentials: each jail's authority passes a strict check, and is good for its hosts alone" {
	local first
	with_api
	as subject 'openssl s_client -connect web.test:443 </dev/null 2>/dev/null | openssl x509 >/tmp/leaf'
	prints '/tmp/leaf: OK' as subject 'openssl verify -x509_strict -purpose sslserver -verify_hostname web.test /tmp/leaf'
	first=$(as subject 'openssl x509 -text -in $NODE_EXTRA_CA_CERTS')
	contains $'Name Constraints: critical Permitted: DNS:web.test Excluded: IP:0.0.0.0/0.0.0.0' "$(xargs <<<"$first")"
	prints '' as subject "grep -rlI 'PRIVATE KEY' /run $BUNDLE; true"
	prints $(($(grep -c BEGIN "$BUNDLE") + 1)) as subject "grep -c BEGIN $BUNDLE"
	prints welcome as subject env -i curl -sS https://web.test/hello
	disconnect subject
	omits "$(tail -n 3 <<<"$first")" as subject 'cat $NODE_EXTRA_CA_CERTS'
}

@test "credentials: they work with root inside, under sudo and with nesting" {
	local line
	for line in 'user = root' 'user = sudo' 'nesting = yes'; do
		policy "$line" 'allow = web.test:443' 'credentials = api' "${API[@]}"
		prints welcome fetch https://web.test/hello
		prints welcome as subject env -i curl -sS https://web.test/hello
	done
}

@test "credentials: the agent's own are dropped, and nothing is searched and replaced" {
	with_api 'variable = API_TOKEN'
	fetch -H 'Authorization: Bearer theirs' -H 'x_api_key: theirs' -b 'session=theirs' \
		-H 'X-Note: agentjail-stand-in' 'https://web.test/agentjail-stand-in?agentjail-stand-in'
	omits theirs arrived .
	equal 1 "$(arrived . | grep -o "$TOKEN" | wc -l)"
	says $'\nagentjail-stand-in' fetch -d agentjail-stand-in https://web.test/echo
}

@test "credentials: an echo of the value is masked, in every form and place" {
	local version
	with_api
	for version in --http1.1 --http2; do
		says "authorization: Bearer ${TOKEN//?/*}" fetch $version https://web.test/echo
		omits dummy fetch $version -i --compressed https://web.test/echo
		omits session=1 fetch $version -i https://web.test/echo
		says "Bearer ${TOKEN//?/*}" fetch $version https://web.test/trickle
		omits "${TOKEN:10}" fetch $version -D - https://web.test/trickle
	done
	contains 'accept-encoding: identity' "$(arrived .headers)"
	policy 'allow = web.test:443' 'credentials = forge' "${FORGE[@]}"
	says 'authorization: Basic ********' fetch https://web.test/echo
	omits "$(printf %s "bot:$TOKEN" | base64 | cut -c 1-20)" fetch -i https://web.test/echo
}

@test "credentials: the dialled name, the TLS name and Host must agree" {
	with_api
	fails 'the Host header must name it too' fetch -H 'Host: other.test' https://web.test/hello
	fails 'the Host header must name it too' fetch --http1.1 -H 'Host: web.test:4433' https://web.test/hello
	fails 'must be a path' fetch --http1.1 --request-target https://other.test/hello https://web.test/
	fails curl fetch --connect-to other.test:443:web.test:443 https://other.test/open
	denial_is 'other.test:443 credential_name'
	fails curl fetch --connect-to web.test:443:other.test:443 https://web.test/open
	nothing_arrived
	prints welcome fetch -H 'Host: WEB.test:443' https://web.test/hello
}

@test "http: a request that no line allows gets a 403 that says what would, as do why and the log" {
	with_api 'http = GET /issues/**' 'http = POST /issues/*/comments'
	prints welcome fetch https://web.test/issues/7
	prints welcome fetch -d hi https://web.test/issues/7/comments
	: >"$FAR/requests"
	fails 'no http line of the credential api allows DELETE /issues/7; an admin can add `http = DELETE /issues/7` to [credential api]' \
		fetch -X DELETE https://web.test/issues/7
	denial_is 'DELETE web.test/issues/7 unlisted'
	says 'http = DELETE /issues/7' as subject agentjail why
	fails '{"message":"agentjail: no http line' fetch -H 'Accept: application/json' https://web.test/admin
	says 'error: 403' as subject 'curl -fsS https://web.test/admin; true'
	nothing_arrived
	says $'api is added for you, on the way to web.test:443\n                http GET /issues/**' as subject agentjail status
	omits "$TOKEN_FILE" as subject agentjail status --json
}

@test "http: dots, encodings and override headers do not leave a rule" {
	local path
	with_api 'http = GET /issues/*' 'http = POST /notes'
	for path in /issues/../admin /issues/%2e%2e /issues/%252e%252e /issues/..%2fadmin /issues/7%2fsecret \
		/issues/7%5csecret '/issues/..;' //issues/7 /issues/%00; do
		fails agentjail: fetch --path-as-is "https://web.test$path"
	done
	fails 'allows DELETE' fetch -d x -H 'X-HTTP-Method-Override: DELETE' https://web.test/notes
	fails 'allows PUT' fetch -d x -H 'x_method_override: PUT' https://web.test/notes
	fails _method fetch -d x 'https://web.test/notes?%5fmethod=DELETE'
	nothing_arrived
	fetch -H 'X-Original-URL: /admin' -H 'X-Forwarded-Host: admin' 'https://web.test/issues/a%20b?q=../x'
	equal '/issues/a%20b?q=../x' "$(arrived .target)"
	omits admin arrived .headers
}

@test "http: npm's scoped names keep their encoded slash" {
	policy 'allow = registry.npmjs.org:443' 'credentials = npm' '[credential npm]' 'service = npm' \
		"file = $TOKEN_FILE" 'http = GET /@acme/*'
	prints welcome fetch https://registry.npmjs.org/@acme%2Fapp
	equal /@acme%2Fapp "$(arrived .target)"
	fails 'no http line' fetch https://registry.npmjs.org/@other%2Fapp
	fails agentjail: fetch https://registry.npmjs.org/@acme%2F..%2F@other%2Fapp
}

@test "http: with ask, each request waits for an admin" {
	with_api 'http = * /**' 'http = DELETE /issues/* ask'
	ask subject curl -sS --fail-with-body -X DELETE https://web.test/issues/7
	says 'http:api DELETE web.test/issues/7' agentjail requests
	prints welcome fetch https://web.test/issues/7
	equal GET "$(jq -rs 'map(.method) | join(" ")' "$FAR/requests")"
	agentjail approve "$ID"
	answered 0 welcome

	ask subject curl -sS --fail-with-body -X DELETE https://web.test/issues/7
	agentjail deny "$ID"
	answered 22 'the approver has denied the request'
	equal 'GET DELETE' "$(jq -rs 'map(.method) | join(" ")' "$FAR/requests")"

	ask subject curl -sS -X DELETE https://web.test/issues/7
	as subject pkill curl
	eventually prints withdrawn last_event request_end .outcome
	fails 'no request' agentjail approve "$ID"
}

@test "credentials: of two for one host, a request gets the first that allows it" {
	afterwards rm "$TOKEN_FILE".weak
	(umask 077 && echo dummy-weak-value >"$TOKEN_FILE".weak)
	policy 'allow = web.test:443' 'credentials = weak api' "${API[@]}" 'http = * /admin/**' '[credential weak]' \
		'host = web.test:443' 'header = X-Key: {}' "file = $TOKEN_FILE.weak" 'http = GET /open'
	prints welcome fetch https://web.test/open
	contains 'x-key: dummy-weak-value' "$(arrived .headers)"
	omits "$TOKEN" arrived .headers
	prints welcome fetch https://web.test/admin/x
	omits dummy-weak arrived .headers
}

@test "credentials: a new value and new rules reach a live jail" {
	local jail
	with_api
	afterwards set_token "$TOKEN"
	fetch https://web.test/hello
	jail=$(jails_of subject)
	set_token dummy-second-value
	eventually prints welcome fetch https://web.test/hello
	change 'allow = web.test:443' 'credentials = api' "${API[@]}" 'http = GET /open'
	fails 'no http line' fetch https://web.test/hello
	prints welcome fetch https://web.test/open
	change 'allow = web.test:443'
	fails 'who are you' fetch https://web.test/hello
	change 'allow = web.test:443' 'credentials = api' "${API[@]}"
	prints welcome fetch https://web.test/hello
	prints "$jail" jails_of subject
}

# mint BODY: subject's credential comes from a script, which notes each run.
mint() {
	afterwards rm -f /usr/local/sbin/mint /tmp/minted
	printf '#!/bin/sh\nid -u >>/tmp/minted\n%s\n' "$1" >/usr/local/sbin/mint
	chmod 700 /usr/local/sbin/mint
	rm -f /tmp/minted
	policy 'allow = web.test:443' 'credentials = api' "${API[@]:0:3}" 'command = /usr/local/sbin/mint'
}

@test "credentials: a command's answer is kept, and renewed before its time is up" {
	mint "echo $TOKEN"
	prints $'welcome\nwelcome' fetch -Z --no-progress-meter https://web.test/a https://web.test/b
	prints welcome fetch https://web.test/hello
	prints 0 cat /tmp/minted
	is_nowhere "$TOKEN"

	mint "echo $TOKEN; echo 1"
	fetch https://web.test/hello
	sleep 1
	prints welcome fetch https://web.test/hello
	prints $'0\n0' cat /tmp/minted
}

@test "credentials: without a value nothing is sent, and only the admin hears why" {
	mint "echo $TOKEN; exit 3"
	fails 'the credential api has no value now' fetch https://web.test/hello
	fails 'has no value now' fetch https://web.test/hello
	prints 0 cat /tmp/minted
	prints 'it ended with status 3' last_event credential_failed .reason
	chmod o+w /usr/local/sbin/mint
	fails '[credential api]: ' agentjail check

	with_api
	afterwards chmod 600 "$TOKEN_FILE"
	chmod 644 "$TOKEN_FILE"
	fails 'has no value now' fetch https://web.test/hello
	fails "$TOKEN_FILE" agentjail check
	nothing_arrived
}

@test "credentials: a killed proxy or broker fails closed, and comes back" {
	local part
	with_api
	for part in proxy broker; do
		as subject curl -sSN https://web.test/events >"$BATS_TEST_TMPDIR/events" 2>&1 &
		eventually grep -q first "$BATS_TEST_TMPDIR/events"
		kill -KILL "$("${part}_of" subject)"
		if wait $!; then complain 'the answer seemed whole'; fi
		prints welcome fetch https://web.test/hello
		prints 'it died' last_event "${part}_end" .reason
	done
}

@test "credentials: a proxy that ends withdraws its own questions, and no others" {
	with_api 'http = GET /**' 'http = DELETE /** ask' '[account subject]' 'may_request = net:other.test:25 ask'
	rm -f /run/agentjail/queues/subject
	as subject curl -sS -X DELETE https://web.test/issues/7 >/dev/null 2>&1 3>&- &
	eventually says 'http:api DELETE' agentjail requests
	ask subject agentjail request net:other.test:25
	kill -KILL "$(proxy_of subject)"
	eventually omits 'http:api DELETE' agentjail requests
	agentjail approve "$ID"
	answered 0 Granted
}

@test "credentials: a command cannot print without end" {
	mint "echo $TOKEN; head -c 1M /dev/zero | tr '\\0' '\\n'; echo \$? >>/tmp/minted"
	fetch https://web.test/hello || true
	prints $'0\n1' cat /tmp/minted
}

@test "credentials: a request that was sent is logged although the proxy dies" {
	with_api
	as subject 'sleep 3 | curl -sS -T - https://web.test/count' >/dev/null 2>&1 3>&- &
	eventually grep -q count "$FAR/requests"
	kill -KILL "$(proxy_of subject)"
	eventually prints 'PUT /count the proxy ended before the answer' last_event credential '"\(.method) \(.path) \(.error)"'
}

@test "credentials: after a burst of questions, an approval is for the request that it names" {
	local id
	with_api 'http = * /**' 'http = POST /** ask'
	rm -f /run/agentjail/queues/subject
	as subject python3 - >"$BATS_TEST_TMPDIR/burst" 3>&- <<-'EOF' &
		import contextlib, socket, ssl, time
		tls = ssl.create_default_context()
		tls.set_alpn_protocols(["h2"])
		def frame(kind, flags, stream, body):
		    return len(body).to_bytes(3, "big") + bytes([kind, flags]) + stream.to_bytes(4, "big") + body
		links = [tls.wrap_socket(socket.create_connection(("web.test", 443)), server_hostname="web.test") for _ in range(4)]
		for link in links:
		    link.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0, b"") + b"".join(
		        frame(1, 5, 2 * n + 1, b"\x83\x87\x04\x0a/burst/%03d\x01\x08web.test" % n) for n in range(100)))
		    link.setblocking(False)
		heard = b""
		while heard.count(b"try later") < 392:
		    for link in links:
		        with contextlib.suppress(ssl.SSLWantReadError):
		            heard += link.recv(65536)
		print("all but eight are refused", flush=True)
		time.sleep(600)
	EOF
	afterwards agentjail kill subject
	eventually test -s "$BATS_TEST_TMPDIR/burst"
	id=$(agentjail requests --json | jq -r '.waiting[0].id')
	agentjail approve "$id"
	ask subject curl -sS -X POST https://web.test/harmless
	agentjail approve "$(agentjail requests --json | jq -r '.waiting[] | select(.request | endswith("harmless")).id')"
	answered 0 welcome
	prints 2 grep -c POST "$FAR/requests"
}

@test "credentials: a tool can have one that its caller lacks" {
	policy 'allow = web.test:443' 'tools = ticket' '[tool ticket]' 'exec = /usr/bin/curl' \
		'args = -sS https://web.test/hello' 'allow = web.test:443' 'credentials = api' "${API[@]}"
	fails 'who are you' fetch https://web.test/hello
	prints welcome as subject agentjail tool ticket -sS https://web.test/hello
	eventually prints 200 last_event credential .status
}

@test "credentials: check suggests one where a secret meets a public host" {
	policy "secret = GH_TOKEN $TOKEN_FILE"
	omits credential agentjail check
	policy "secret = GH_TOKEN $TOKEN_FILE" 'allow = web.test:443'
	says 'an agent can read GH_TOKEN and send it to any allowed host; a [credential] with service = github' agentjail check
}
