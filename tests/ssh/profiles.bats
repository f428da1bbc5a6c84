load helpers

@test "strict runs a shell and coreutils, but no socket" {
	policy 'profile = strict'
	prints $'b\na\n2' as subject 'mkdir -p d/e && cd d && printf "a\nb\n" >f && cp f g && mv g h && ln -s h i &&
		chmod 600 f && touch e && ls -l >/dev/null && sort -r i && wc -l <f && cd && rm -r d'
	prints 'socket,1,1,0 ok' as bot probe calls socket,1,1,0
	prints 'socket,1,1,0 ENOSYS' as subject probe calls socket,1,1,0
	# Without a clock, sort waits for ever.
	prints 'clock_gettime,0,0 EFAULT' as subject probe calls clock_gettime,0,0
	equal $'/dev/pts/0\r' "$(once subject -qtt -- tty)"
}

@test "single runs one program, which can neither fork nor exec" {
	prints 1 as bot probe forks 1 0
	prints ran as bot probe exec /bin/echo ran
	policy 'profile = single'
	prints 'a  b' as subject "echo 'a  b'"
	prints 42 as subject "/usr/bin/python3 -c 'import json; print(json.loads(\"42\"))'"
	fails 0 as subject probe forks 1 0
	fails ENOSYS as subject probe exec /bin/echo ran
	fails 'no shell' as subject 'echo a; echo b'
	fails 'no shell' as subject -T </dev/null
}

@test "sealed keeps nothing, and drops the writable shares of the defaults" {
	make_share
	as subject 'touch persistent'
	policy 'profile = sealed' '[defaults]' "write = $SHARE"
	once peer "test -d $SHARE"
	prints $'/home/subject\nnew' once subject "test ! -d $SHARE && pwd && touch new && ls"
	prints '' once subject ls
	prints persistent ls "$WORK/subject"
}

@test "allow_syscalls and deny_syscalls change the list, and deny wins" {
	policy 'profile = strict' 'allow_syscalls = socket, getsid' 'deny_syscalls = getsid mkdirat'
	prints $'socket,1,1,0 ok\ngetsid,0 ENOSYS\nmkdirat ENOSYS' as subject probe calls socket,1,1,0 getsid,0 mkdirat
	prints $'getsid,0 ok\nmkdirat EFAULT' as bot probe calls getsid,0 mkdirat
}

@test "shell picks the shell, and one that is not in the jail refuses the login" {
	policy 'shell = /bin/sh'
	prints 'sh /bin/sh' as subject 'echo $0 $SHELL'
	policy 'shell = /bin/absent'
	refused 'shell = /bin/absent is not in the jail'
}

@test "open_files is a hard limit" {
	as bot 'ulimit -n 65'
	policy 'open_files = 64'
	prints '64 64' as subject 'echo $(ulimit -Sn) $(ulimit -Hn)'
	fails 'Operation not permitted' as subject 'ulimit -n 65'
}

@test "max_jails holds, and a place comes free at logout" {
	policy 'max_jails = 1'
	connect subject
	refused 'max_jails = 1'
	disconnect subject
	once subject true
}

@test "a jail that waits for its last snapshot takes no place under max_jails" {
	local history next
	policy 'max_jails = 1' 'state = notes'
	connect subject
	exec {history}</var/lib/agentjail/history/subject.git
	flock $history
	afterwards flock -u $history
	control subject exit
	eventually pgrep -f agentjail-keeper

	once subject echo ran >"$BATS_TEST_TMPDIR/said" 2>&1 {history}<&- &
	next=$!
	eventually prints 2 pgrep -cf agentjail-keeper
	refused 'max_jails = 1'
	flock -u $history
	wait $next
	prints ran cat "$BATS_TEST_TMPDIR/said"
}

@test "max_time ends a busy jail, and says so" {
	policy 'max_time = 4s'
	fails 'limit reached: max_time = 4s' once subject sleep 60
	eventually prints max_time last_event jail_end .reason
}

@test "idle_timeout ends an idle terminal, but not a running command" {
	policy 'idle_timeout = 3s'
	prints finished once subject 'sleep 4; echo finished'
	fails 'limit reached: idle_timeout = 3s' once subject -tt -- sleep 60
	eventually prints idle_timeout last_event jail_end .reason
}

@test "a running jail keeps the policy that it started with" {
	policy 'open_files = 64'
	connect subject
	sed -i s/64/128/ "$POLICY"
	prints 64 as subject 'ulimit -n'
	prints 128 once subject 'ulimit -n'
}

@test "status, inside, tells the agent what it has" {
	make_share
	policy 'profile = strict' "read = $SHARE" "hide = $SHARE/private" 'scratch = 64M'
	says "under the profile strict" as subject agentjail status
	says "$SHARE" as subject agentjail status
	omits /private as subject agentjail status --json
	equal "[\"$(jails_of subject)\",67108864,[\"$SHARE\"]]" \
		"$(as subject agentjail status --json | jq -c '[.jail, .policy.scratch, .policy.read]')"
}

@test "threads, /dev/shm, interface queries and naming a thread work" {
	prints "3 lo named" as bot /usr/bin/python3 - <<-'EOF'
		import multiprocessing, socket, threading
		def name():
		    with open(f"/proc/self/task/{threading.get_native_id()}/comm", "r+") as comm:
		        comm.write("named"); comm.seek(0); found.append(comm.read().strip())
		found = []
		thread = threading.Thread(target=name); thread.start(); thread.join()
		with multiprocessing.get_context("fork").Pool(2) as pool:
		    print(sum(pool.map(abs, [-1, -2])), socket.if_nameindex()[0][1], *found)
	EOF
}

@test "ssh accepts its own system files, and resolv.conf is a plain file" {
	says 'hostname example.invalid' as bot ssh -G example.invalid
	prints 'regular file' as bot stat -c %F /etc/resolv.conf
}
