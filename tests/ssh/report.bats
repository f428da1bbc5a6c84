# What an agent did: programs, transfers, `report`, `agents` and the log's lines.
load helpers
load far

setup() {
	START=$(wc -l <"$AUDIT")
}

# events KIND JQ: of this test.
events() {
	tail -n +$((START + 1)) "$AUDIT" | jq -rc --arg kind "$1" "select(.event == \$kind) | $2"
}

@test "each program is logged with its arguments and its command, also from a daemon" {
	policy
	as subject "sh -c 'env expr \"a b\" : \"\$(printf \"\\033\")\"; true'; setsid sh -c 'sleep 1; id' >/dev/null 2>&1 </dev/null &"
	local channel
	channel=$(last_event command .channel)
	as subject true
	eventually says '"id"' events exec .arguments
	prints "/usr/bin/expr [\"expr\",\"a b\",\":\",\"\\\\x1b\"] 4 $channel" events exec 'select(.arguments[0] == "expr") | "\(.path) \(.arguments) \(.count) \(.channel)"'
	prints "$channel" events exec 'select(.arguments[0] == "id") | .channel'
}

@test "a secret among the arguments is masked, a long list is cut, and log_programs = no logs none" {
	policy
	as subject 'env true --password hunter22; /bin/true $(seq 900) $(head -c 9000 /dev/zero | tr "\0" x); :'
	omits hunter22 events exec .arguments
	prints 902 events exec 'select(.path == "/bin/true") | .count'
	policy 'log_programs = no'
	as subject 'env uname; :'
	omits uname events exec .arguments
}

@test "a flood of programs is logged or counted to the last" {
	policy
	as subject python3 - <<-'EOF'
		import os
		for n in range(20000):
		    try:
		        os.execv("/nowhere", ["flood", str(n)])
		    except OSError:
		        pass
	EOF
	disconnect subject
	equal 20000 $(($(events exec 'select(.path == "/nowhere")' | wc -l) + $(events watch_lost .count | paste -sd+ | sed 's/^$/0/')))
}

@test "the names of files through sftp and scp are logged, and the files arrive whole" {
	local dir=$BATS_TEST_TMPDIR/up
	policy
	mkdir -p "$dir/sub"
	head -c 3000000 /dev/urandom >"$dir/big file"
	echo 'C0644 1 forged' >"$dir/sub/small"
	scp -q "$dir/big file" subject@host:one
	sftp -q -b - subject@host <<<"rename one two
get two $dir/back
rm two"
	cmp "$dir/big file" "$dir/back" && rm "$dir/back"
	scp -qOr "$dir" subject@host:
	scp -qO subject@host:up/sub/small "$dir/back"
	cmp "$dir/big file" "$WORK/subject/up/big file"
	prints 'download /home/subject/two
download small
remove /home/subject/two
rename /home/subject/one /home/subject/two
upload one
upload up/big file
upload up/sub/small' sort <(events transfer '[.act, .path, .to // empty] | join(" ")')
}

@test "report shows what it did, with the alarming things first" {
	make_share
	echo old >"$SHARE"/old
	add_agent doer
	printf '%s\n' '[account doer]' 'allow = web.test:25' "write = $SHARE" "hide = $SHARE/hidden" >"$POLICY"
	afterwards rm "$POLICY"
	says 'did this' agentjail report doer
	omits Files agentjail report doer
	echo x >"$SHARE"/hidden
	once doer "echo 'alias x=y' >>.bashrc; rm .profile; touch -d 2001-01-01 $SHARE/new; cat </dev/tcp/web.test/25"
	exits 2 once doer getent hosts denied.test
	local shown
	shown=$(agentjail report doer --since 1h)
	prints 'Self-running Denied Deletions Failed Logins Commands Programs Files Hosts By' \
		xargs <<<"$(tail -n +2 <<<"$shown" | grep -o '^[A-Z][a-z-]*')"
	contains 'Self-running  ~/.bashrc' "$shown"
	contains 'rm .profile' "$shown"
	contains 'status 2: getent hosts denied.test' "$shown"
	contains 'test from 127.0.0.1 (2x)' "$shown"
	contains 'received: web.test:25' "$shown"
	contains "$SHARE/new" "$shown"
	lacks hidden "$shown"
	prints 1 jq '[.files[] | select(.runs_by_itself)] | length' <(agentjail report doer --json)
	says 'did nothing' agentjail report doer --since 2001-01-01 --until 2001-01-02
}

@test "report has alerts first, and limits, requests, grants and tools" {
	make_share
	add_agent asker
	printf '%s\n' '[account asker]' "may_request = read:$SHARE auto" 'alert = denial 1 in 1m log' 'scratch = 16M' \
		'tools = hello' '[tool hello]' 'exec = /usr/bin/true' >"$POLICY"
	afterwards rm "$POLICY"
	once asker "agentjail request read:$SHARE; agentjail tool hello; ! getent hosts denied.test"
	exits 1 once asker 'head -c 32M /dev/zero >/tmp/large'
	local shown
	shown=$(agentjail report asker | tr -s ' ')
	prints 'Alerts alert denial 1 in 1m log' sed -n '2s/ (2x)//; 2p' <<<"$shown"
	contains 'Limits hit scratch' "$shown"
	contains "Grants read:$SHARE, by itself" "$shown"
	contains 'Tools hello' "$shown"
}

@test "report stays on one screen, and the agent's text cannot move the cursor or hide its files" {
	policy
	as subject 'for n in {1..60}; do touch "$(printf "file\033[2J\n$n")"; getent hosts $n.test; rm -f $n; done; mkdir -m 0 shut'
	afterwards rm -rf "$WORK"/subject/{file*,shut}
	for n in {1..20}; do exits "$n" as subject "exit $n # $(printf '%0200d' 0)"; done
	local shown
	shown=$(agentjail report subject)
	between 20 41 "$(wc -l <<<"$shown")"
	between 60 80 "$(wc -L <<<"$shown")"
	lacks $'\e' "$shown"
	contains 'Not searched  /home/subject' "$shown"
	prints 60 jq '[.files[] | select(.path | contains("file\\x1b"))] | length' <(agentjail report subject --json)
}

@test "--since opens no older file" {
	afterwards rm "$AUDIT".9.gz
	echo damaged >"$AUDIT".9.gz
	touch -d '2 days ago' "$AUDIT".9.gz
	agentjail report subject --since 1d
	agentjail log subject --since 1d
	fails damaged agentjail report subject --since 3d
}

@test "log shows a command and its exit on one line" {
	policy
	exits 3 as subject 'env true; exit 3'
	says 'command="env true; exit 3" bytes=16 terminal=false channel=2 status=3' agentjail log subject --kind command
	omits ' exit status=' agentjail log --jail "$(jails_of subject)"
	says 'command="env true; exit 3"' agentjail log subject --kind exit
}

@test "agents lists each account's state, last use and disk" {
	add_agent fresh --profile strict
	field() {
		agentjail agents --json | jq -r ".[] | select(.account == \"$1\") | $2"
	}
	# The jail that `add` has tried may still be ending.
	eventually prints 'strict idle null null' field fresh '"\(.profile) \(.state) \(.owner) \(.seconds_since_use)"'
	policy
	as subject 'head -c 5M /dev/urandom >big'
	afterwards rm "$WORK"/subject/big
	prints 'running 0' field subject '"\(.state) \(.seconds_since_use)"'
	between 5000000 30000000 "$(field subject .disk)"
	agentjail disable fresh
	says disabled agentjail agents
}

@test "tables have colour on a terminal, unless NO_COLOR is set" {
	local command
	for command in agents list requests check 'report subject' ; do
		says $'\e[' env TERM=xterm script -qec "agentjail $command" /dev/null
		omits $'\e[' env TERM=xterm NO_COLOR=1 script -qec "agentjail $command" /dev/null
		# shellcheck disable=SC2086
		omits $'\e[' env TERM=xterm agentjail $command
	done
}

@test "history shows what has changed since the last snapshot, and rollback takes single paths" {
	policy 'state = notes, .bashrc'
	once subject 'mkdir -p notes/deep; echo one | tee notes/a notes/b notes/deep/c'
	agentjail snapshot subject
	says 'no file has changed' agentjail history subject now
	local commit stored
	commit=$(agentjail history --json subject | jq -r '.[0].commit')
	as subject 'echo two | tee notes/a notes/b notes/new; rm -r notes/deep'
	stored=$(find /var/lib/agentjail/history/subject.git -type f | wc -l)
	says $'changed notes/a\n@@\n-one\n+two' agentjail history subject now
	says 'deleted notes/deep/c' agentjail history subject now
	equal "$stored" "$(find /var/lib/agentjail/history/subject.git -type f | wc -l)"

	fails 'neither in that revision' agentjail rollback subject "$commit" notes/typo
	fails 'no part of the state' agentjail rollback subject "$commit" .profile
	exits 2 agentjail rollback subject "$commit" ../other
	as subject true
	local said
	said=$(agentjail rollback subject "$commit" /home/subject/notes/a notes/deep/c notes/new)
	prints 'one two one' once subject 'echo $(cat notes/{a,b,deep/c})'
	[ ! -e "$WORK"/subject/notes/new ]
	sh -c "${said##*run: }"
	prints 'two two two' once subject 'echo $(cat notes/{a,b,new})'
}

@test "git's own files come after those that the agent has changed" {
	add_agent writer
	once writer 'sleep 1.1 && mkdir repo && cd repo && touch work && sleep 1.1 && git init -q --template= && git add .'
	agentjail report writer --since 1m | grep '^Files changed ~/repo/work'
}
