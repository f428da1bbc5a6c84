# Real clients and servers with a credential. No client has a setting of its own.
load ../ssh/helpers
load ../ssh/far
load ../ssh/forge

# far_serves PORT COMMAND...: on the far host, until the test ends.
far_serves() {
	ip netns exec far "${@:2}" </dev/null >>"$FAR/log" 2>&1 3>&- 4>&- &
	afterwards kill $!
	eventually bash -c ": </dev/tcp/web.test/$1"
}

# at_port PORT [RULE...]
at_port() {
	policy "allow = web.test:$1" 'credentials = api' "${API[@]/443/$1}" "${@:2}"
}

@test "credentials: Python's urllib, requests and websockets" {
	with_api
	prints "welcome welcome hi ${TOKEN//?/*}" as subject /usr/bin/python3 - <<-'EOF'
		import asyncio, requests, urllib.request, websockets
		async def chat():
		    async with websockets.connect("wss://web.test/socket") as server:
		        await server.send("hi")
		        return await server.recv()
		print(urllib.request.urlopen("https://web.test/a").read().decode().strip(),
		      requests.post("https://web.test/a", json={}).text.strip(), asyncio.run(chat()))
	EOF
	is_nowhere "$TOKEN"
}

@test "credentials: Node's fetch, https and http2" {
	with_api
	prints $'welcome\nwelcome\nwelcome' as subject node --input-type=module <<-'EOF'
		import https from "https"; import http2 from "http2"; import { text } from "stream/consumers";
		process.stdout.write(await (await fetch("https://web.test/a")).text());
		process.stdout.write(await text(await new Promise(done => https.get("https://web.test/a", done))));
		const session = http2.connect("https://web.test");
		process.stdout.write(await text(session.request({ ":path": "/a" })));
		session.close();
	EOF
	is_nowhere "$TOKEN"
}

@test "credentials: Go" {
	with_api
	prints 'HTTP/2.0 welcome' as subject 'cat >/tmp/get.go && go run /tmp/get.go' <<-'EOF'
		package main
		import ("fmt"; "io"; "net/http"; "os")
		func main() {
			answer, err := http.Get("https://web.test/a")
			if err != nil { panic(err) }
			fmt.Print(answer.Proto, " ")
			io.Copy(os.Stdout, answer.Body)
		}
	EOF
	is_nowhere "$TOKEN"
}

@test "credentials: Java, with the system's store or with its own" {
	with_api
	as subject 'cat >/tmp/Get.java' <<-'EOF'
		import java.net.URI; import java.net.http.*;
		class Get { public static void main(String[] words) throws Exception {
			var request = HttpRequest.newBuilder(URI.create("https://web.test/a")).build();
			System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
		} }
	EOF
	prints welcome as subject java /tmp/Get.java
	prints welcome as subject env -u JAVA_TOOL_OPTIONS java /tmp/Get.java
	says "contains $(($(grep -c BEGIN "$BUNDLE") + 1)) entries" as subject keytool -list -keystore /run/agentjail/trusted.jks -storepass changeit
	is_nowhere "$TOKEN"
}

@test "credentials: cargo takes a dependency from a private repository" {
	new_repository
	policy 'allow = web.test:443' 'credentials = forge' "${FORGE[@]}" 'push = /acme/app refs/heads/main'
	clone_and_commit
	as subject 'cd app && cargo init -q --lib && git add . && git commit -qm crate && git push -q'
	as subject 'rm -rf user && cargo new -q user && cd user &&
		echo "app = { git = \"https://web.test/acme/app.git\" }" >>Cargo.toml && cargo fetch'
	says "$(forge_git rev-parse main)" as subject cat user/Cargo.lock
	is_nowhere "$TOKEN"
}

@test "credentials: gh, with REST and GraphQL, and it shows a refusal" {
	policy 'allow = github.com:443 api.github.com:443' 'credentials = github' '[credential github]' 'service = github' "file = $TOKEN_FILE"
	prints octo-bot as subject gh api user --jq .login
	prints octo-bot as subject gh api graphql -f "'query={ viewer { login } }'" --jq .data.viewer.login
	fails 'gh: agentjail: PUT /repos/acme/app/pulls/1/merge could move a ref' as subject gh api -X PUT repos/acme/app/pulls/1/merge
	prints agentjail-stand-in as subject gh auth token
	is_nowhere "$TOKEN"
}

@test "credentials: a server with HTTP/2 streams, multiplexes and keeps its trailers" {
	local sum
	far_serves 8444 env LD_LIBRARY_PATH="$(echo /opt/tools/nghttpx/usr/lib/*-linux-gnu)" /opt/tools/nghttpx/usr/sbin/nghttpx \
		--conf /dev/null --no-ocsp --single-process -f '*,8444' -b 127.0.0.1,80 --backend-connections-per-host 200 "$FAR/key.pem" "$FAR/cert.pem"
	at_port 8444
	prints 300 as subject 'curl -sSZ --no-progress-meter --parallel-max 100 "https://web.test:8444/[1-300]" | grep -c welcome'
	contains 'via: 2 nghttpx' "$(arrived .headers)"
	prints welcome fetch --http1.1 https://web.test:8444/a
	contains 'via: 1.1 nghttpx' "$(arrived .headers)"
	says "x-echo: Bearer ${TOKEN//?/*}" fetch -D - https://web.test:8444/trickle
	sum=$(yes 0123456789abcde | head -c 100M | md5sum | cut -c 1-32)
	prints "$sum  -" as subject 'curl -sS https://web.test:8444/large?100 | { sleep 1; md5sum; }'
	prints "$sum" as subject 'yes 0123456789abcde | head -c 100M | curl -sS -T - https://web.test:8444/count'
	between 1000 30000 "$(awk '/VmHWM/ { print $2 }' "/proc/$(proxy_of subject)/status")"
}

@test "credentials: gRPC streams both ways, with its statuses and ours" {
	far_serves 50051 /usr/bin/python3 /src/tests/tools/grpc_echo.py serve
	at_port 50051 'http = POST /Echo/*'
	as subject 'cat >/tmp/echo.py' </src/tests/tools/grpc_echo.py
	prints 'ONE TWO bye' as subject /usr/bin/python3 /tmp/echo.py call /Echo/Chat one two
	fails UNIMPLEMENTED as subject /usr/bin/python3 /tmp/echo.py call /Echo/Absent one
	fails 'PERMISSION_DENIED agentjail: no http line' as subject /usr/bin/python3 /tmp/echo.py call /Admin/Drop one
}
