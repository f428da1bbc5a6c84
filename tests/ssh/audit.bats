load helpers

@test "a login leaves its events in order, with one jail's id" {
	: >"$AUDIT"
	exits 3 once bot 'exit 3'
	eventually grep -q jail_end "$AUDIT"
	prints '[["login","127.0.0.1"],["command","exit 3"],["exit",3],["jail_end","logout"]]' \
		jq -sc 'map([.event, .source // .command // .status // .reason])' "$AUDIT"
	prints '[1,["bot"],[1]]' jq -sc '[(map(.jail) | unique | length), (map(.account) | unique), (map(.version) | unique)]' "$AUDIT"
}

@test "death by a signal, and a refusal, are logged as such" {
	exits 255 as bot 'kill -KILL $$'
	prints 9 last_event exit .signal
	policy 'tasks = 0'
	refused 'too little'
	prints '["subject","127.0.0.1"]' last_event refusal '[.account, .source]'
}

@test "the agent's text stays text, on one line" {
	local lines
	connect bot
	lines=$(wc -l <"$AUDIT")
	as bot $': \'"}\n{"event":"login"} \e[2J \xff \\ \xe2\x80\xae é\''
	prints $': \'"}\\n{"event":"login"} \\x1b[2J \\xff \\\\ \\xe2\\x80\\xae é\'' last_event command .command
	equal $((lines + 2)) "$(wc -l <"$AUDIT")"
	exits 1 env LC_ALL=C grep '[^ -~]' "$AUDIT"
}

@test "a long command is cut in the log, which gives its whole length" {
	as bot ": $(head -c 9998 /dev/zero | tr '\0' x)"
	prints '[4096,10000]' last_event command '[(.command | length), .bytes]'
}

@test "only root can read the log, and it survives rotation" {
	connect bot
	fails 'Permission denied' as alice cat "$AUDIT"
	mv "$AUDIT" "$AUDIT.1"
	as bot echo after
	prints 'echo after' last_event command .command
	prints 600 stat -c %a "$AUDIT"
}

@test "a command that cannot be logged does not run" {
	connect bot
	afterwards rmdir "$AUDIT"
	rm "$AUDIT"
	mkdir "$AUDIT"
	fails 'open the audit log' as bot touch unlogged
	[ ! -e "$WORK/bot/unlogged" ]
}
