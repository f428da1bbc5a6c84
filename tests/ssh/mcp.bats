# "agentjail mcp", as raw JSON-RPC. tests/tools/mcp.bats has the official client.
load helpers

setup() {
	make_share
	echo prices >"$SHARE"/file
	policy "may_request = read:$SHARE auto" 'may_request = net:web.test:80 ask' 'tools = say' \
		'[tool say]' 'exec = /bin/cat' 'args = - *.txt' 'description = Prints its input, or a note' 'usage = say [-] [NOTE.txt]'
}

call() {
	jq -cn --arg name "$2" "{jsonrpc: \"2.0\", id: $1, method: \"tools/call\", params: {name: \$name, arguments: $3}}"
}

# answers JQ: of each answer to the lines on stdin.
answers() {
	as subject agentjail mcp | jq -rc "$1"
}

@test "tools have their description and usage, and a refused argument says what would fit" {
	prints $'say\n    Prints its input, or a note\n    usage: say [-] [NOTE.txt]' as subject agentjail tool
	fails 'usage: say [-] [NOTE.txt]; it takes up to' as subject agentjail tool say /etc/passwd
	fails 'a wildcard stands for no slash' as subject agentjail tool say notes/a.txt
	prints 'status why request release tool_say' answers '[.result.tools[].name] | join(" ")' <<<'{"jsonrpc":"2.0","id":1,"method":"tools/list"}'
}

@test "a request that waits holds up no other call, and outlives its cancelled call" {
	coproc SERVER { as subject agentjail mcp 3>&-; }
	afterwards kill "$SERVER_PID"
	call 1 request '{grant: "net:web.test:80"}' >&"${SERVER[1]}"
	eventually says net:web.test:80 agentjail requests
	call 2 why '{act: "connect", subject: "web.test:80"}' >&"${SERVER[1]}"
	read -r -t 60 -u "${SERVER[0]}"
	prints '2 false' jq -r '"\(.id) \(.result.isError)"' <<<"$REPLY"
	echo '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}' >&"${SERVER[1]}"
	eventually as subject agentjail release net:web.test:80
	prints withdrawn last_event request_end .outcome
}

@test "bad input gets an error, and the server goes on" {
	prints $'-32700\n-32600\n-32601\n-32602\n{}' answers '.error.code // .result' < <(printf '%s\r\n' '{"id":' '[]' '' \
		'{"jsonrpc":"2.0","id":1,"method":"other"}' "$(call 2 absent '{}')" '{"jsonrpc":"2.0","id":"last","method":"ping"}')
	prints $'grant is missing\ngrant must be a string\nthis tool has no parameter "more"' answers '.result.content[0].text' \
		< <(call 1 request '{}' && call 2 request '{grant: 1}' && call 3 status '{more: "x"}')
	prints true answers .result.isError < <(call 1 release '{grant: "--all"}')
	fails 'longer than' as subject agentjail mcp < <(head -c 2M /dev/zero)
}

@test "a tool's output is cut at a limit, and says so" {
	says '[the rest was cut off]' answers '.result.content[0].text[-40:]' < <(call 1 tool_say '{arguments: ["-"], stdin: ("x" * 300000)}')
}
