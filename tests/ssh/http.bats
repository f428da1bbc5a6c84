# HTTP through the credential proxy. tests/tools/credentials.bats has servers with HTTP/2.
load helpers
load far
load forge

# raw TEXT: sends it over TLS, with \r\n for each |, and prints what comes until the end.
raw() {
	as subject timeout 20 openssl s_client -quiet -verify_quiet -connect web.test:443 < <(printf %s "${1//|/$'\r\n'}") 2>/dev/null
}

@test "http: an event is passed on before the next is written" {
	local version
	with_api
	for version in --http1.1 --http2; do
		rm -f "$FAR/go"
		fetch -N $version https://web.test/events >"$BATS_TEST_TMPDIR/$version" &
		eventually grep -q first "$BATS_TEST_TMPDIR/$version"
		touch "$FAR/go"
		wait $!
		says second cat "$BATS_TEST_TMPDIR/$version"
	done
}

@test "http: a request is answered while it is still being sent" {
	with_api
	prints $'ONE\nTWO' as subject python3 - <<-'EOF'
		import http.client
		server = http.client.HTTPSConnection("web.test", timeout=20)
		server.putrequest("POST", "/duplex")
		server.putheader("Transfer-Encoding", "chunked")
		server.endheaders(b"4\r\none\n\r\n")
		answer = server.getresponse()
		print(answer.readline().decode(), end="")
		server.send(b"4\r\ntwo\n\r\n0\r\n\r\n")
		print(answer.read().decode(), end="")
	EOF
}

@test "http: large bodies pass whole in both directions, and a slow reader fills no memory" {
	local version sum
	with_api
	sum=$(yes 0123456789abcde | head -c 100M | md5sum | cut -c 1-32)
	for version in --http1.1 --http2; do
		prints "$sum  -" as subject "curl -sS $version https://web.test/large?100 | { sleep 1; md5sum; }"
		prints "$sum" as subject "yes 0123456789abcde | head -c 100M | curl -sS $version -T - https://web.test/count"
	done
	between 1000 30000 "$(awk '/VmHWM/ { print $2 }' "/proc/$(proxy_of subject)/status")"
}

@test "http: connections are kept, and many requests run at once" {
	with_api
	prints $'welcome\n1\nwelcome\n0' fetch --http1.1 -w '%{num_connects}\n' https://web.test/a https://web.test/b
	prints 300 as subject 'curl -sSZ --no-progress-meter --parallel-max 100 "https://web.test/[1-300]" | grep -c welcome'
	says 'content-length: 8' fetch -I https://web.test/a
	says 'Content-Length: 8' fetch --http1.1 -I https://web.test/a
	says "${TOKEN//?/*}" fetch --http1.0 --no-alpn https://web.test/trickle
	equal 2 "$(raw 'GET /a HTTP/1.1|Host: web.test||GET /b HTTP/1.1|Host: web.test|Connection: close||' | grep -c welcome)"
}

@test "http: a WebSocket gets the credential, and passes both ways" {
	with_api
	prints "101 hi ${TOKEN//?/*}" as subject python3 - <<-'EOF'
		import socket, ssl
		server = ssl.create_default_context().wrap_socket(socket.create_connection(("web.test", 443), 20), server_hostname="web.test")
		server.send(b"GET /socket HTTP/1.1\r\nHost: web.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a\r\n\r\n")
		status = server.recv(999).split()[1]
		server.send(b"\x81\x82\0\0\0\0hi")
		print(status.decode(), server.recv(999)[2:].decode())
	EOF
}

@test "http: an upgrade that the server declines opens no tunnel" {
	local said
	with_api 'http = GET /open'
	said=$(raw 'GET /open HTTP/1.1|Host: web.test|Connection: Upgrade|Upgrade: websocket||GET /admin HTTP/1.1|Host: web.test|Connection: close||')
	contains welcome "$said"
	contains 'allows GET /admin' "$said"
	equal /open "$(arrived .target)"
}

@test "http: framing that could be read in two ways is refused" {
	local start='POST /a HTTP/1.1|Host: web.test|' rest
	with_api
	for rest in 'Content-Length: 5|Transfer-Encoding: chunked||0||' 'Content-Length: 1|Content-Length: 2||ab' \
		'Transfer-Encoding: gzip, chunked||0||' 'Transfer-Encoding: chunked|Transfer-Encoding: chunked||0||' \
		'Transfer-Encoding : chunked||0||' 'Transfer_Encoding: chunked||0||' 'Content-Length: +1||a' \
		'Content-Length: -1||' 'Transfer-Encoding: identity||' 'Host: other.test||' \
		"X: $(printf %70000s a | tr ' ' a)||" "$(printf 'X: 1|%.0s' {1..300})|"; do
		says 'HTTP/1.1 400' raw "${start}Connection: close|$rest"
	done
	says 'HTTP/1.1 400' raw 'POST /a HTTP/1.0|Host: web.test|Transfer-Encoding: chunked||0||'
	says 'URL is over 8K' raw "GET /$(printf %9000s a | tr ' ' a) HTTP/1.1||"
	says 'never gets a credential' raw 'TRACE /a HTTP/1.1|Host: web.test|Connection: close||'
	nothing_arrived
	says welcome raw "${start}Connection: close|Transfer-Encoding: chunked||1|a|0||"
}

@test "http: a broken answer never passes for a whole one" {
	local version ok='https://web.test/raw?HTTP/1.1%20200%20OK%0d%0a'
	with_api
	for version in --http1.1 --http2; do
		fails 'curl: (' fetch $version -o /dev/null "${ok}Content-Length:9%0d%0a%0d%0ashort"
		fails 'curl: (' fetch $version -o /dev/null "${ok}Transfer-Encoding:chunked%0d%0a%0d%0a1%0d%0aa%0d%0a"
		fails 'its answer is malformed' fetch $version "${ok}Content-Length:1%0d%0aContent-Length:2%0d%0a%0d%0aab"
		fails 'it closed the connection' fetch $version https://web.test/raw
		prints whole fetch $version "${ok}%0d%0awhole"
		prints late fetch $version "${ok/200/103}%0d%0a${ok#*\?}%0d%0alate"
	done
	eventually says 'it closed the connection' agentjail log subject --kind credential
}

@test "http: a body that the server leaves unread never gets the next request's credential" {
	with_api 'http = GET /user' 'http = GET /open'
	prints 200 as subject python3 - <<-'EOF'
		import http.client
		server = http.client.HTTPSConnection("web.test", timeout=20)
		server.request("GET", "/user", b"DELETE /admin HTTP/1.1\r\nX: ")
		server.getresponse().read()
		server.request("GET", "/open")
		print(server.getresponse().status)
	EOF
	prints $'/user\n/open' jq -r 'select(.headers | any(startswith("authorization"))) | .target' "$FAR/requests"
}

@test "http: a reader that stalls gets no part of the value" {
	with_api
	prints "[b'*']" as subject python3 - "$TOKEN" <<-'EOF'
		import http.client, sys, time
		server = http.client.HTTPSConnection("web.test", timeout=20)
		server.request("POST", "/echo", (sys.argv[1] + " ").encode() * 500000)
		answer, text = server.getresponse(), b""
		while part := answer.read(2000000):
		    text += part
		    time.sleep(0.2)
		print(list({word[:1] for word in text.split()[-500000:]}))
	EOF
}
