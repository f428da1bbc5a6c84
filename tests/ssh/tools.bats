# Annotated tools: the admin's programs, each in a jail of its own.
load helpers
load far

# tool 'LINE...' KEY...: subject may run the script as the tool deploy.
tool() {
	afterwards rm -rf /opt/deploy /etc/deploy-token
	printf '#!/bin/bash\n%s\n' "$1" >/opt/deploy
	chmod 755 /opt/deploy
	(umask 077 && echo dummy-token >/etc/deploy-token)
	policy 'tools = deploy' '[tool deploy]' 'exec = /opt/deploy' "${@:2}"
}

@test "a tool holds a credential and a host that the agent has not" {
	tool 'echo "$1 $TOKEN"; cat </dev/tcp/web.test/25' 'args = v[0-9]*' 'secret = TOKEN /etc/deploy-token' 'allow = web.test:25'
	prints $'v2 dummy-token\nhello from 44.128.0.2' as subject agentjail tool deploy v2
	prints "deploy $(jails_of subject)" last_event tool '"\(.tool) \(.caller)"'
	prints '/opt/deploy v2' last_event command .command
	fails 'not known' greeting subject web.test 25
	local seen
	seen=$(as subject 'env; agentjail status --json; cat /etc/deploy-token /proc/*/environ 2>&1; :' | tr -d '\0')
	contains HOME= "$seen"
	lacks dummy-token "$seen"
	fails 'not a tool of this account' as bot agentjail tool deploy v2
}

@test "a tool inherits nothing: no files, variables, uid, grant or default" {
	make_share
	tool "ls -A ~ /tmp; test -e $SHARE && echo shared; env | cut -d= -f1 | sort | xargs; ls /proc/self/fd | xargs; umask; touch ~/left
		awk 'NR == 1 { print \$2 }' /proc/self/uid_map; tty" '[defaults]' "read = $SHARE" 'env = DEFAULT=1'
	local said
	as subject "touch mine /tmp/mine; ls $SHARE; agentjail tool deploy" >/dev/null || true
	said=$(as subject -tt -- 'umask 0; LC_ALL=C LEAK=1 agentjail tool deploy 7<mine' </dev/null | tr -d '\r') || true
	equal $'/home/subject:\n\n/tmp:\nHOME LANG LOGNAME PATH PWD SHELL SHLVL USER XDG_RUNTIME_DIR _\n0 1 2 3\n0022' "$(head -n 6 <<<"$said")"
	between $((0xfc000000)) $((0xffe80000)) "$(sed -n 7p <<<"$said")"
	equal 'not a tty' "$(sed -n 8p <<<"$said")"
}

@test "stdin, stdout, stderr and the status pass, whatever their size" {
	tool 'cat; echo problem >/dev/stderr; exit 9'
	head -c 3M /dev/urandom >"$BATS_TEST_TMPDIR/in"
	exits 9 as subject agentjail tool deploy <"$BATS_TEST_TMPDIR/in" >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err"
	cmp "$BATS_TEST_TMPDIR"/{in,out}
	prints problem cat "$BATS_TEST_TMPDIR/err"
}

@test "a tool takes no arguments unless args permits them, and they stay text" {
	tool 'printf "[%s]" "$@"'
	prints '[]' as subject agentjail tool deploy </dev/null
	fails 'does not take "v2"' as subject agentjail tool deploy v2
	denial_is 'deploy arguments'
	tool 'printf "[%s]" "$@"' 'args = * --dry-run'
	prints '[--dry-run][$(id); a]' as subject "agentjail tool deploy --dry-run '\$(id); a'" </dev/null
	for word in --force ../x a/b .hidden "$'a\\nb'"; do fails 'does not take' as subject agentjail tool deploy "$word"; done
}

@test "confirm = yes runs the tool only once an admin has seen its arguments" {
	tool 'echo "ran $*"' 'args = *' 'confirm = yes'
	ask subject "agentjail tool --reason release deploy v2 'a b'"
	says 'tool:deploy v2 a\x20b' agentjail requests
	agentjail deny "$ID"
	answered 1 denied
	omits ran cat "$BATS_TEST_TMPDIR/asked"
	ask subject agentjail tool deploy v3
	agentjail approve "$ID"
	answered 0 'ran v3'
}

@test "a tool's jail is listed, is out of the agent's sight, and ends with its caller" {
	tool 'echo up; exec sleep 3013'
	as subject 'agentjail tool deploy >/dev/null 2>&1 </dev/null &'
	eventually pgrep -f '^sleep 3013'
	says 'running, tool deploy' agentjail list
	exits 1 as subject pgrep sleep
	as subject pkill -KILL -f "'^agentjail tool'"
	eventually exits 1 pgrep -f '^sleep 3013'
	as subject 'agentjail tool deploy >/dev/null 2>&1 </dev/null &'
	eventually pgrep -f '^sleep 3013'
	kill -KILL "$(agentjail list --json | jq '.[] | select(.account == "subject" and .tool == null) | .monitor')"
	eventually exits 1 pgrep -f '^sleep 3013'
	eventually prints '' jails_of subject
}

@test "a tool's limits and its faults are reported to the caller" {
	tool 'sleep 30' 'max_time = 1s'
	fails 'limit reached: max_time = 1s' as subject agentjail tool deploy </dev/null
	rm /opt/deploy
	fails 'exec = /opt/deploy is not in the jail' as subject agentjail tool deploy
}

@test "shell = none leaves an account its tools and nothing else, also on the shortest lists" {
	local profile
	for profile in dev sealed single; do
		tool 'echo "ran $*"' 'args = v[0-9]' 'profile = strict' '[account subject]' 'shell = none' "profile = $profile"
		prints 'ran v2' once subject deploy v2 </dev/null
		prints deploy once subject -T </dev/null
	done
	says deploy once subject agentjail status
	fails 'not a tool of this account, which has: deploy' once subject id
	fails 'not a tool' once subject agentjail request memory:16M -- id
	fails 'no shell' once subject 'deploy v2; id'
	sftp -b /dev/null bot@host
	fails 'Connection closed' sftp -b /dev/null subject@host
}
