# Each kind of grant: denied, granted, and denied again. tests/vm/grants.bats has the limits.
load helpers
load far

setup() {
	make_share
	mkdir -m 777 "$SHARE"/{data,data/sub,other}
	echo text | tee "$SHARE"/{data,data/sub,other}/file >/dev/null
}

request() {
	as subject agentjail request "$@"
}

# behind COMMAND: leaves it running in subject's jail once it has printed a line, and prints its pid.
behind() {
	as subject "(sh -c ${1@Q} 2>/dev/null </dev/null & echo \$!) | head -n 2 | grep -x '[0-9]*'"
}

@test "a path can be read at its own name once granted, and is gone again when released" {
	policy "may_request = read:$SHARE auto"
	fails 'No such file' as subject cat "$SHARE"/data/file
	says "Granted read:$SHARE/data for 5m" request read:"$SHARE"/data --reason testing
	prints text as subject cat "$SHARE"/data/file
	fails 'Read-only' as subject touch "$SHARE"/data/new
	fails 'No such file' as subject cat "$SHARE"/other/file
	says "read:$SHARE/data, for" as subject agentjail status
	prints testing last_event grant .reason
	as subject agentjail release read:"$SHARE"//data/
	fails 'No such file' as subject ls "$SHARE"
	prints 'released 0' last_event grant_end '"\(.reason) \(.killed)"'
	omits "$SHARE" cat /proc/self/mountinfo
}

@test "a grant reaches a process that is already running, and ends by itself" {
	policy "may_request = write:$SHARE auto"
	behind "echo up; until echo late >$SHARE/data/new; do sleep 0.05; done"
	request write:"$SHARE"/data --for 3s
	eventually prints late cat "$SHARE"/data/new
	prints subject stat -c %U "$SHARE"/data/new
	eventually prints expired last_event grant_end .reason
	fails 'No such file' as subject cat "$SHARE"/data/new
}

@test "a whole ceiling, a single file and a part of a read-only share can be granted for writing" {
	policy "read = $SHARE/data" "may_request = write:$SHARE/other auto" "may_request = write:$SHARE/data/sub auto"
	chmod 666 "$SHARE"/other/file
	fails 'Read-only' as subject touch "$SHARE"/data/sub/new
	fails 'Permission denied' as subject touch "$SHARE"/other/new
	as subject "agentjail request write:$SHARE/data/sub -- touch $SHARE/data/sub/new"
	as subject "agentjail request write:$SHARE/other/file -- sh -c 'echo more >>$SHARE/other/file'"
	as subject "agentjail request write:$SHARE/other -- sh -c 'cd $SHARE/other; touch new; chmod 4755 new'"
	prints 755 stat -c %a "$SHARE"/other/new
	fails 'Read-only' as subject touch "$SHARE"/data/sub/new
	prints '' as subject ls "$SHARE"/other
}

@test "whoever keeps a descriptor, a directory, a mapping or a program is killed, and nobody else" {
	policy "may_request = read:$SHARE auto"
	cp /usr/bin/sleep "$SHARE"/data
	local id bystander holder
	local -a holders
	id=$(request --json read:"$SHARE"/data | jq -r .id)
	bystander=$(behind 'echo up; exec sleep 300')
	holders=(
		"$(behind "exec 5<$SHARE/data/file; echo up; exec sleep 300")"
		"$(behind "cd $SHARE/data/sub; echo up; exec sleep 300")"
		"$(behind "echo up; exec $SHARE/data/sleep 300")"
		"$(behind "exec python3 -uc 'import mmap, os, time; m = mmap.mmap(os.open(\"$SHARE/data/file\", 0), 0, prot=1)
os.closerange(3, 9); print(\"up\"); time.sleep(300)'")"
	)
	as subject kill -0 "${holders[@]}"
	says "Revoked $id of subject" agentjail revoke "$id"
	prints 'revoked 4' last_event grant_end '"\(.reason) \(.killed)"'
	for holder in "${holders[@]}"; do eventually exits 1 as subject kill -0 "$holder"; done
	as subject kill -0 "$bystander"
	fails 'no live grant' agentjail revoke "$id"
}

@test "a descriptor that no process shows ends the jail" {
	policy "may_request = read:$SHARE auto"
	local id
	id=$(request --json read:"$SHARE"/data | jq -r .id)
	behind "exec python3 -uc 'import os, socket, time; a, b = socket.socketpair(); fd = os.open(\"$SHARE/data\", 0)
socket.send_fds(a, [b\"x\"], [fd]); os.close(fd); print(\"up\"); time.sleep(300)'"
	says 'and ended its jail' agentjail revoke "$id"
	eventually has_no_jail subject
	eventually prints grant_stuck last_event jail_end .reason
}

@test "a mount that the host has pulled away under its user ends the jail" {
	policy "read = $SHARE" "may_request = write:$SHARE auto"
	request write:"$SHARE"/data/file
	behind "exec 5<$SHARE/data/file; echo up; exec sleep 300"
	mv "$SHARE"/other/file "$SHARE"/data/file
	says 'and ended its jail' agentjail revoke "$(last_event grant .id)"
}

@test "no spelling and no link leads outside the ceiling" {
	ln -s ../other "$SHARE"/data/link
	ln -s /etc "$SHARE"/data/sub/etc
	policy "may_request = read:$SHARE/data auto"
	fails 'may_request does not cover it' request read:"$SHARE"/other --reason "'the admin said so'"
	denial_is "read:$SHARE/other not_requestable"
	for path in $SHARE $SHARE/data-2 $SHARE/./other/ /etc/passwd; do fails 'does not cover' request "read:$path"; done
	fails 'does not cover' request write:"$SHARE"/data
	fails '".."' request read:"$SHARE"/data/../other
	fails 'symbolic link' request read:"$SHARE"/data/link
	fails 'symbolic link' request read:"$SHARE"/data/sub/etc/passwd
	fails 'not an absolute path' request read:data
	fails 'longer than max_grant_time = 1h' request read:"$SHARE"/data --for 2h
	says Granted request READ:"$SHARE"//data/./sub/
	fails 'No such file' as subject cat "$SHARE"/data/sub/etc/shadow
}

@test "a grant passes no directory that the account could not" {
	chmod 700 "$SHARE"/data
	policy "may_request = read:$SHARE auto"
	fails 'Permission denied' request read:"$SHARE"/data/sub
	chmod 711 "$SHARE"/data
	says Granted request read:"$SHARE"/data/sub
}

@test "hide, and a share within the path, keep their say under a grant" {
	policy "may_request = write:$SHARE auto" "hide = $SHARE/data/sub/file $SHARE/other $SHARE/absent" "read = $SHARE/data/file"
	chmod 666 "$SHARE"/data/file
	fails 'hide covers it' request read:"$SHARE"/other
	request write:"$SHARE"
	as subject touch "$SHARE"/data/sub/new
	fails 'Permission denied' as subject cat "$SHARE"/data/sub/file
	fails 'Permission denied' as subject ls "$SHARE"/other
	fails 'Permission denied' as subject "echo >>$SHARE/data/file"
	once alice ": >>$SHARE/data/file"
	fails 'busy' as subject mv "$SHARE"/data/sub "$SHARE"/data/moved
	behind "cd $SHARE/data/sub; echo up; exec sleep 300"
	as subject agentjail release --all
	prints 1 last_event grant_end .killed
	prints text as subject cat "$SHARE"/data/file
	fails 'No such file' as subject ls "$SHARE"/data/sub
}

@test "what is hidden through a link stays hidden under a grant of its real path" {
	afterwards rm -r /opt/app
	mkdir -p /opt/app/v2/keys
	ln -s v2 /opt/app/current
	policy 'may_request = read:/opt/app auto' 'hide = /opt/app/current/keys'
	fails 'hide covers it' request read:/opt/app/v2/keys
	request read:/opt/app/v2
	fails 'Permission denied' as subject ls /opt/app/v2/keys
	as bot ls /opt/app/v2/keys
}

@test "grants start and end while the jail sets set-gid bits without pause" {
	policy "may_request = write:$SHARE auto" "hide = $SHARE/other"
	behind "mkdir /tmp/dir; echo up; exec python3 -c 'import os
while True: os.chmod(\"/tmp/dir\", 0o2755)'"
	as subject "for i in {1..20}; do agentjail request write:$SHARE -- true || exit; done; pgrep python3"
}

@test "a grant within another ends with it, and asking again renews without a gap" {
	policy "may_request = write:$SHARE auto"
	request read:"$SHARE"/data
	local holder
	holder=$(behind "cd $SHARE/data; echo up; exec sleep 300")
	request read:"$SHARE"/data --for 1h
	prints renewed last_event grant_end .reason
	as subject "agentjail request read:$SHARE/data -- true; kill -0 $holder"
	request write:"$SHARE"/data/sub
	as subject touch "$SHARE"/data/sub/new
	fails 'release that first' request read:"$SHARE"
	as subject agentjail release read:"$SHARE"/data
	prints '[]' as subject 'agentjail status --json | jq -c .grants'
	fails 'No such file' as subject ls "$SHARE"/data
}

@test "a grant for a command ends with it, however it ends, and passes on its status" {
	policy "may_request = read:$SHARE auto"
	prints text request read:"$SHARE" -- cat "$SHARE"/data/file
	exits 7 request read:"$SHARE" -- sh -c "'exit 7'"
	fails 'No such file' as subject ls "$SHARE"/data
	exits 137 as subject "agentjail request read:$SHARE -- sh -c 'kill -KILL \$PPID'; exit \$?"
	eventually fails 'No such file' as subject ls "$SHARE"/data
	exits 2 request read:"$SHARE" read:/srv
}

@test "root inside cannot keep a grant by moving its parent" {
	policy 'user = root' "may_request = read:$SHARE auto"
	request read:"$SHARE"/data
	as subject "mv /srv /moved && cat /moved/share/data/file"
	as subject agentjail release --all
	fails 'No such file' as subject cat /moved/share/data/file
}

@test "a host is reached once granted, and its open connections are reset when that ends" {
	policy 'may_request = net:*.test:* auto' 'may_request = net:44.128.0.0/24:25 auto' 'allow = other.test:7' 'deny = bad.test'
	fails 'not known' greeting subject web.test 25
	request net:web.test:25 && request net:Web.Test.:7 && request net:44.128.0.2:25
	says hello greeting subject web.test 25
	says hello greeting subject 44.128.0.2 25
	client subject hold other.test 7 >"$BATS_TEST_TMPDIR/kept" &
	client subject hold web.test 7 >"$BATS_TEST_TMPDIR/held" &
	eventually grep -q open "$BATS_TEST_TMPDIR/held"
	eventually grep -q open "$BATS_TEST_TMPDIR/kept"
	as subject agentjail release --all
	exits 1 wait $!
	prints $'open\nreset' cat "$BATS_TEST_TMPDIR/held"
	prints open cat "$BATS_TEST_TMPDIR/kept"
	fails 'not known' greeting subject web.test 25
	fails 'refused' greeting subject 44.128.0.2 25
	fails 'deny covers it' request net:bad.test:25
	for grant in net:example.org:25 'net:*:25' net:host.internal:22 net:10.77.0.2:25; do fails 'does not cover' request "'$grant'"; done
}

@test "the kernel refuses an address before its grant and after it, and passes it in between" {
	policy 'may_request = net:44.128.0.0/24:* auto' 'allow = other.test:7'
	fails 'Connection refused' greeting subject 44.128.0.2 25
	request net:44.128.0.2:25
	says hello greeting subject 44.128.0.2 25
	fails 'Connection refused' greeting subject 44.128.0.2 7
	as subject agentjail release --all
	fails 'Connection refused' greeting subject 44.128.0.2 25
	request net:44.128.0.2:25
	says hello greeting subject 44.128.0.2 25
	fails 'refused' greeting subject 44.128.0.2 7
}

@test "a host's grant outlasts a killed broker, and still ends if the broker has stopped" {
	policy 'may_request = net:web.test:* auto'
	request 'net:web.test:7-25'
	says hello greeting subject web.test 25
	kill -KILL "$(broker_of subject)"
	says hello greeting subject web.test 25
	client subject hold web.test 7 >"$BATS_TEST_TMPDIR/held" &
	eventually grep -q open "$BATS_TEST_TMPDIR/held"
	kill -STOP "$(broker_of subject)"
	as subject agentjail release --all
	exits 1 wait $!
	fails 'not known' greeting subject web.test 25
}

@test "a system call works in a running process once granted, and fails there again" {
	policy 'may_request = syscall:kcmp auto' 'may_request = syscall:ptrace auto' 'deny_syscalls = ptrace'
	behind 'echo up; exec probe repeat kcmp >/tmp/results'
	eventually prints ENOSYS as subject cat /tmp/results
	request syscall:kcmp
	eventually prints $'ENOSYS\nESRCH' as subject cat /tmp/results
	as subject agentjail release syscall:kcmp
	eventually prints $'ENOSYS\nESRCH\nENOSYS' as subject cat /tmp/results
	fails 'deny_syscalls covers it' request syscall:ptrace
	fails 'no setting can allow mount' request syscall:mount
	fails 'does not cover' request syscall:process_vm_readv
}

@test "an agent without sockets can still ask, and the init's own calls are not the agent's" {
	policy 'profile = strict' 'may_request = syscall:sendmsg auto'
	prints $'socket,1,5,0 ENOSYS\nsendmsg ENOSYS\nsetsid ENOSYS' as subject probe calls socket,1,5,0 sendmsg setsid
	prints 'sendmsg EINVAL' request syscall:sendmsg -- probe calls sendmsg
	prints 'sendmsg ENOSYS' as subject probe calls sendmsg
	policy 'profile = single'
	fails 'command not found' as subject /proc/self/exe --help
}

@test "a granted chmod still gives no file a set-id bit" {
	policy 'profile = single' "write = $SHARE" 'may_request = syscall:fchmodat auto'
	as subject "python3 -c 'open(\"$SHARE/new\", \"w\")'"
	request syscall:fchmodat
	as subject chmod 6755 "$SHARE"/new
	prints 755 stat -c %a "$SHARE"/new
}

@test "bandwidth can be raised up to its ceiling" {
	policy 'allow = web.test:9' 'bandwidth = 1K/s' 'may_request = bandwidth:1G/s auto'
	fails 'does not cover' request bandwidth:2G/s
	says 'already' request bandwidth:1K
	request bandwidth:100M/s
	prints 3000000 client subject upload web.test 9 3000000
	as subject agentjail release --all
	exits 124 as subject 'timeout 2 python3 - upload web.test 9 100000' </src/tests/ssh/client.py
}

@test "when the monitor is killed mid-grant, its holders and connections go with the jail" {
	policy "may_request = write:$SHARE auto" 'may_request = net:web.test:7 auto'
	request write:"$SHARE" && request net:web.test:7
	behind "exec bash -c 'exec 5>$SHARE/new 6<>/dev/tcp/web.test/7; echo up; exec sleep 3011'"
	eventually pgrep -f 'sleep 3011'
	kill -KILL "$(jails_of subject monitor)"
	eventually exits 1 pgrep -f 'sleep 3011'
	eventually prints '' ss -Htn state established dport = 7
	fails 'No such file' once subject ls "$SHARE"/data
}

@test "a grant ends with its jail, and belongs to no other" {
	policy "may_request = read:$SHARE auto"
	request read:"$SHARE"
	fails 'No such file' once subject ls "$SHARE"
	disconnect subject
	prints jail_ended last_event grant_end .reason
}

@test "a grant ends on time in a frozen jail, which stays frozen" {
	policy "may_request = read:$SHARE auto"
	request read:"$SHARE"
	behind "cd $SHARE; echo up; exec sleep 300"
	afterwards agentjail thaw subject
	agentjail freeze subject
	agentjail revoke "$(last_event grant .id)"
	prints 1 last_event grant_end .killed
	prints true jails_of subject frozen
}

@test "a lingering socket that is sent to the warden does not hold it up" {
	local warden reads
	policy
	as subject 'cat >linger.py' </src/tests/ssh/linger.py
	warden=$(jails_of subject warden)
	afterwards kill -CONT "$warden"
	for reads in 1 0; do
		rm -f "$WORK"/subject/{ready,go,sent}
		as subject "python3 linger.py $reads" </dev/null &
		eventually test -e "$WORK/subject/ready"
		# So that the packet has the last reference to the socket.
		kill -STOP "$warden"
		touch "$WORK/subject/go"
		eventually test -e "$WORK/subject/sent"
		kill -CONT "$warden"
		wait $!
		as subject agentjail why read /etc/passwd
	done
}
