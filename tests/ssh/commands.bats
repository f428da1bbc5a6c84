# Commands behave as they do for a person: most cases compare the two.
load helpers

# outcome USER COMMAND: stdout, stderr and the exit status, apart.
outcome() {
	local status=0
	as "$@" 2>"$BATS_TEST_TMPDIR/stderr" || status=$?
	echo "status $status, stderr: $(cat "$BATS_TEST_TMPDIR/stderr")"
}

alike() {
	equal "$1" "$(outcome alice "$2")"
	equal "$1" "$(outcome bot "$2")"
}

@test "the exit status is the command's" {
	local status
	for status in 0 1 42 254 255; do alike "status $status, stderr: " "exit $status"; done
}

@test "death by a signal reaches the client as that signal" {
	local user signal
	for signal in TERM KILL SEGV; do
		for user in alice bot; do
			fails 'rtype exit-signal' once $user -v -- "ulimit -c 0; kill -$signal \$\$"
		done
	done
}

@test "the command arrives untouched" {
	alike $'a  b|"|\'|$HOME|\\|é|-c|\nstatus 0, stderr: ' \
		"printf '%s|' 'a  b' '\"' \"'\" '\$HOME' '\\' é -c; echo"
	alike $'one\ntwo\nstatus 0, stderr: ' $'echo one\necho two # it\'s a comment'
	prints 100000 as bot "printf %s $(head -c 100000 /dev/zero | tr '\0' x) | wc -c"
}

@test "stdout carries only the command's bytes, and stderr stays apart" {
	equal 'status 0, stderr: ' "$(once bot true 2>&1)$(outcome bot true)"
	alike $'out\nstatus 3, stderr: err' 'echo out; echo err >&2; exit 3'
}

@test "/dev/stdin, /dev/stdout and /dev/stderr can be opened" {
	prints $'in\nstatus 0, stderr: err' outcome bot 'cat /dev/stdin >/dev/stdout; echo err >/dev/stderr' <<<in
}

@test "binary data passes both ways unchanged" {
	head -c 20M /dev/urandom >"$BATS_TEST_TMPDIR/data"
	equal "$(sha256sum <"$BATS_TEST_TMPDIR/data")" "$(as bot cat <"$BATS_TEST_TMPDIR/data" | sha256sum)"
}

@test "end of input arrives, and a reader that stops early ends the writer" {
	alike $'0\nstatus 0, stderr: ' 'wc -c' </dev/null
	equal y "$(as bot yes | head -n 1)"
	eventually prints 0 as bot 'pgrep -cx yes || :'
}

@test "a command ends while its detached child runs on" {
	prints started as bot 'nohup sleep 304 >/dev/null 2>&1 & echo started'
	eventually as bot pkill -f "'^sleep 304'"
}

@test "output of a child that outlives the command still arrives" {
	alike $'late\nstatus 0, stderr: ' '(sleep 0.2; echo late) &'
}

@test "no signal starts out blocked or ignored" {
	local look='grep -E "^Sig(Blk|Ign)" /proc/self/status'
	prints $'SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000' as bot "$look"
}

@test "the umask, the limits and the client's language are the session's" {
	preserve /etc/security/limits.d/test.conf
	printf '%s\n' '* soft nofile 321' '* hard nofile 654' >/etc/security/limits.d/test.conf
	local look='umask; ulimit -Sn; ulimit -Hn; echo $LC_TIME ${SSH_CONNECTION%% *}' user
	for user in alice bot; do
		prints "$(once alice umask)"$'\n321\n654\nC.UTF-8 127.0.0.1' once $user -o SetEnv=LC_TIME=C.UTF-8 -- "$look"
	done
}

@test "a key's forced command runs in the jail, and learns what was asked" {
	local keys=/var/lib/agentjail/home/peer/.ssh/authorized_keys
	preserve $keys
	echo "command=\"uname -n; echo \$SSH_ORIGINAL_COMMAND\" $(cat "$KEY")" >$keys
	prints $'agentjail\nsomething else' once peer something else
}

@test "channels of one connection share files, processes and loopback; another connection does not" {
	as bot 'echo shared >/tmp/file; probe serve 4105 hello >/tmp/pid'
	prints $'shared\nhello\n/home/bot' as bot 'cat /tmp/file; probe call 4105; readlink /proc/$(cat /tmp/pid)/cwd'
	fails ECONNREFUSED once bot 'test ! -e /tmp/file && probe call 4105'
	as bot 'kill $(cat /tmp/pid)'
}

@test "simultaneous channels and simultaneous logins each get their own answer" {
	local i
	connect bot
	for i in {1..8}; do
		as bot "sleep 0.2; echo $i" >"$BATS_TEST_TMPDIR/a$i" &
		once peer "echo $i" >"$BATS_TEST_TMPDIR/b$i" &
	done
	wait
	prints "$(seq 8 && seq 8)" cat "$BATS_TEST_TMPDIR"/[ab]?
}
