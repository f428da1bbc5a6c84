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
	ssh -S "$(socket_of bot)" bot@host $': \'"}\n{"event":"login"} \e[2J \xff \\ \xe2\x80\xae é\''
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

# As a list for pgrep: an earlier test's jail may still be ending.
inits_of() {
	pgrep -d, -P "$(jails_of "$1" monitor | paste -sd,)" jailsh
}

@test "a command that cannot be logged does not run" {
	local init
	connect bot
	init=$(inits_of bot)
	afterwards rmdir "$AUDIT"
	rm "$AUDIT"
	mkdir "$AUDIT"
	fails 'open the audit log' as bot touch unlogged
	eventually exits 1 pgrep -P "$init"
	[ ! -e "$WORK/bot/unlogged" ]
	rmdir "$AUDIT"
	as bot test ! -e unlogged
}

@test "a command waits for a log that is slow" {
	local lock client
	connect bot
	exec {lock}</var/lib/agentjail/sequence
	flock $lock
	afterwards flock -u $lock
	as bot touch logged 3>&- &
	client=$!
	eventually grep -q lock "/proc/$(jails_of bot monitor)/wchan"
	sleep 0.3
	[ ! -e "$WORK/bot/logged" ]
	flock -u $lock
	wait $client
	[ -e "$WORK/bot/logged" ]
}

@test "a login has its key's fingerprint, and an admin's action who did it" {
	once bot true
	prints "$(ssh-keygen -lf "$KEY" | cut -d' ' -f2)" last_event login .key
	SUDO_USER=alice agentjail enable peer
	prints '["peer","alice",["enable","peer"],null]' last_event admin '[.account, .admin, .words, .error]'
	exits 1 agentjail kill nobody
	says 'neither a live jail' last_event admin .error
}

@test "sequence numbers run on across jails and rotation, and a lost event leaves a gap" {
	local last
	for _ in {1..5}; do once peer true & done
	wait
	eventually has_no_jail peer
	prints '[1]' jq -sc '[map(.sequence) | .[-15:] | [.[1:], .[:-1]] | transpose[] | .[0] - .[1]] | unique' "$AUDIT"
	last=$(tail -n 1 "$AUDIT" | jq .sequence)
	rm "$AUDIT" && mkdir "$AUDIT"
	agentjail enable peer
	rmdir "$AUDIT"
	agentjail enable peer
	prints $((last + 2)) jq .sequence "$AUDIT"
}

@test "on a nearly full disk logins are refused, unless syslog takes the events, and an admin's are still kept" {
	afterwards umount /var/log/agentjail
	mount -t tmpfs -o size=1M,mode=700 none /var/log/agentjail
	head -c 1000K /dev/zero >/var/log/agentjail/filler
	refused 'No space left'
	agentjail enable peer
	prints enable last_event admin '.words[0]'
	afterwards rm /dev/log
	python3 -uc 'import socket; log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); log.bind("/dev/log")
while True: print(log.recv(65536).decode())' >"$BATS_TEST_TMPDIR/syslog" 3>&- &
	afterwards kill $!
	eventually test -S /dev/log
	once subject echo through-syslog
	eventually prints 'echo through-syslog' sh -c 'sed -n "s/^<86>agentjail: //p" "$1" | jq -r ".command // empty"' - "$BATS_TEST_TMPDIR/syslog"
}

@test "in a flood, events go to the system's log at a priority that sshd's lines do not share" {
	afterwards rm /dev/log
	python3 -uc 'import socket; log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM); log.bind("/dev/log")
while True: print(log.recv(65536).decode())' >"$BATS_TEST_TMPDIR/syslog" 3>&- &
	afterwards kill $!
	eventually test -S /dev/log
	once peer 'for i in $(seq 2000); do /bin/true; done'
	between 1 2100 "$(grep -c '^<87>agentjail: ' "$BATS_TEST_TMPDIR/syslog")"
	between 100 1500 "$(grep -c '^<86>agentjail: ' "$BATS_TEST_TMPDIR/syslog")"
}
