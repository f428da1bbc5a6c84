load helpers
load usage

@test "every command has --help, and wrong usage exits 2" {
	local command
	between 10 99 "$(commands_of agentjail | wc -l)"
	for command in $(commands_of agentjail); do
		says "Usage: agentjail $command" agentjail "$command" --help
		exits 2 agentjail "$command" --no-such-option
	done
	exits 2 agentjail
	exits 2 agentjail add bot
	fails 'did you mean check?' agentjail chekc
}

@test "commands that need root say so" {
	fails 'needs root' as alice agentjail list
	fails 'needs root' as alice agentjail run --as bot -- true
}

@test "check reads a file as people type it, and names the line of a mistake" {
	local file=$BATS_TEST_TMPDIR/file
	printf '\xef\xbb\xbf[Defaults]\r\n   MEMORY = 2 GiB   # plenty\r\n\tmax_time=1h30m ; long\r\n' >"$file"
	says 'is valid' agentjail check "$file"
	printf 'tasks = many\r\n' >>"$file"
	fails "$file:4: tasks: " agentjail check "$file"
	equal false "$(agentjail check --json "$file" | jq .ok)"
}

@test "check warns of a section for nobody, and of a file that is not read" {
	policy '[account sbuject]' '[group absent]'
	preserve /etc/agentjail.conf.d/stray.cfg
	touch /etc/agentjail.conf.d/stray.cfg
	says 'test.conf:2: there is no account sbuject' agentjail check
	says 'test.conf:3: there is no group absent' agentjail check
	says 'stray.cfg is not read' agentjail check
}

@test "show gives each value and where it was set" {
	afterwards groupdel ci
	groupadd -U subject ci
	policy 'tasks = 100' '[group ci]' 'profile = builder' '[profile builder]' 'inherit = debug' 'cpu = 200%'
	local shown
	shown=$(agentjail show subject | tr -s ' ')
	contains "tasks = 100 # $POLICY:2 [account subject]" "$shown"
	contains "profile = builder # $POLICY:4 [group ci]" "$shown"
	contains "cpu = 200% # $POLICY:7 [profile builder]" "$shown"
	contains "scratch = 1G # built in" "$shown"
	equal '["debug",200,7]' "$(agentjail show --json subject | jq -c '.settings | [.syscalls.value, .cpu.value, .cpu.origin.line]')"
	fails 'alice is not an agent' agentjail show alice
}

@test "run gives the same jail without SSH, with arguments, input and status intact" {
	local look='uname -n; id; ls / /etc; grep -E "^(Cap|Seccomp|NoNew)" /proc/self/status'
	prints "$(as bot "$look")" agentjail run --as bot -- bash -c "$look"
	prints "a  b|it's|\$HOME|*||" agentjail run --as bot -- printf '%s|' 'a  b' "it's" '$HOME' '*' ''
	prints input agentjail run --as bot -- cat <<<input
	exits 42 agentjail run --as bot -- sh -c 'exit 42'
	exits 143 agentjail run --as bot -- sh -c 'kill $$'
	fails 'alice is not an agent' agentjail run --as alice -- true
}

@test "run hands the jail no descriptor of a host file or directory" {
	echo dummy >"$BATS_TEST_TMPDIR/file"
	prints $'fifo\n0\n1\n2' agentjail run --as bot -- sh -c 'stat -Lc %F /dev/stdin; ls /proc/$$/fd' \
		<"$BATS_TEST_TMPDIR/file" 7</
}

@test "list shows live jails, and kill ends those of one account only" {
	connect bot
	connect peer
	equal 'bot dev 127.0.0.1' "$(agentjail list | awk '$2 == "bot" { print $2, $3, $5 }')"
	as peer 'touch running; sleep 60' 2>"$BATS_TEST_TMPDIR/said" &
	eventually test -e "$WORK/peer/running"
	prints 'Ended 1 jail' agentjail kill peer
	exits 255 wait $!
	contains 'the admin has ended this jail' "$(cat "$BATS_TEST_TMPDIR/said")"
	equal '["bot"]' "$(agentjail list --json | jq -c 'map(.account)')"
	fails 'neither a live jail' agentjail kill peer
	as bot true
}
