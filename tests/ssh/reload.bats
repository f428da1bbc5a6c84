# A change of policy reaches the live jail.
load helpers
load far

setup() {
	default_lifetime
	make_share
	mkdir -m 777 "$SHARE"/{data,out}
	echo prices >"$SHARE"/data/file
	echo key >"$SHARE"/data/.env
}

# The jail is still the one that was noted, and new logins still join it.
note_jail() {
	JAIL=$(entered_jail)
}

same_jail() {
	prints "$JAIL" entered_jail && prints "$JAIL" jails_of subject
}

@test "reload, edit and the next login each bring a new host into the live jail" {
	note_jail
	exits 1 greeting subject web.test 25
	says 'Reloaded 1 jail of subject' change 'allow = web.test:25'
	says hello greeting subject web.test 25
	prints '["allow"]' last_event reload .changed
	says 'Reloaded 1 jail' env EDITOR="sed -i s/:25/:26/" agentjail edit test.conf
	exits 1 greeting subject web.test 25
	says hello greeting subject web.test 26
	echo 'allow = 44.128.0.3:25' >>"$POLICY"
	says 'needs reload' agentjail list
	once subject true
	says hello greeting subject 44.128.0.3 25
	says 44.128.0.3:25 as subject agentjail status
	as subject agentjail why connect 44.128.0.3:25
	prints 'false false' jails_of subject 'stale as $s | "\($s) \(.needs_reload)"'
	same_jail
}

@test "a host that is taken away loses its connections at once, and the others stay" {
	policy 'allow = web.test:7 other.test:7'
	as subject 'exec 3<>/dev/tcp/web.test/7 4<>/dev/tcp/other.test/7; touch /tmp/open
		sed "" <&3; echo still here >&4; head -n 1 <&4' >"$BATS_TEST_TMPDIR/said" 2>&1 &
	eventually as subject test -e /tmp/open
	change 'allow = other.test:7'
	wait $!
	says 'reset by peer' cat "$BATS_TEST_TMPDIR/said"
	says 'still here' cat "$BATS_TEST_TMPDIR/said"
}

@test "the jail of one connection is reloaded too" {
	policy 'scope = connection' 'allow = web.test:25'
	says hello greeting subject web.test 25
	change 'scope = connection'
	exits 1 greeting subject web.test 25
}

@test "new shares appear, also to a process that was running before" {
	note_jail
	leave_running "until cp $SHARE/data/file $SHARE/out/copy; do sleep 0.1; done"
	change "read = $SHARE/data" "write = $SHARE/out"
	eventually prints prices cat "$SHARE"/out/copy
	prints subject stat -c %U "$SHARE"/out/copy
	exits 1 once subject touch "$SHARE"/data/new
	same_jail
	agentjail verify subject
}

@test "a writable share that comes later has its guards: set-id bits and git directories" {
	git init -q "$SHARE"/out
	chmod -R a+w "$SHARE"/out/.git
	note_jail
	once subject 'cp /bin/true /tmp/own; chmod u+s /tmp/own; test -u /tmp/own'
	change "write = $SHARE/out"
	once subject "cp /bin/true $SHARE/out/planted; chmod 6755 $SHARE/out/planted"
	prints 755 stat -c %a "$SHARE"/out/planted
	fails 'Read-only' once subject touch "$SHARE"/out/.git/hooks/post-checkout
	same_jail
}

@test "a writable share can come beside a read share and a live grant, which both go on" {
	mkdir -m 777 "$SHARE"/granted
	policy "read = $SHARE/data" "may_request = read:$SHARE/granted auto"
	note_jail
	once subject agentjail request read:"$SHARE"/granted
	change "read = $SHARE/data" "may_request = read:$SHARE/granted auto" "write = $SHARE/out"
	once subject "cp $SHARE/data/file $SHARE/out && ls $SHARE/granted"
	once subject agentjail release --all
	exits 2 once subject ls "$SHARE"/granted
	same_jail
}

@test "a share that is taken away is gone at once, with what used it and nothing else" {
	local within open passed bystander
	policy "read = $SHARE/data" "write = $SHARE/out"
	note_jail
	within=$(leave_running "cd $SHARE/data; exec sleep 600")
	open=$(leave_running "exec sleep 600 <$SHARE/data/file")
	# Its only descriptor is in a socket, where no list of open files shows it.
	passed=$(leave_running "exec python3 -c \"
import os, socket, time
a, b = socket.socketpair()
fd = os.open('$SHARE/data', os.O_RDONLY); socket.send_fds(a, [b'x'], [fd]); os.close(fd)
open('/tmp/passed', 'w'); time.sleep(600)\"")
	bystander=$(leave_running "cd $SHARE/out; exec sleep 600")
	eventually once subject test -e /tmp/passed
	is_running "$within" && is_running "$open" && is_running "$passed"
	change "write = $SHARE/out"
	exits 1 is_running "$within"
	exits 1 is_running "$open"
	exits 1 is_running "$passed"
	is_running "$bystander"
	prints 3 last_event reload .killed
	fails 'No such file' once subject cat "$SHARE"/data/file
	prints prices cat "$SHARE"/data/file
	same_jail
}

@test "write becomes read, and read becomes write again" {
	local writer
	policy "write = $SHARE/out"
	note_jail
	writer=$(leave_running "exec sleep 600 >>$SHARE/out/log")
	eventually test -e "$SHARE"/out/log
	change "read = $SHARE/out"
	exits 1 is_running "$writer"
	once subject cat "$SHARE"/out/log
	exits 1 once subject "echo more >>$SHARE/out/log"
	change "write = $SHARE/out"
	once subject "echo more >>$SHARE/out/log"
	same_jail
}

@test "a writable share within a read share can come and go" {
	local outside
	policy "read = $SHARE"
	note_jail
	change "read = $SHARE" "write = $SHARE/out"
	once subject touch "$SHARE"/out/one
	outside=$(leave_running "cd $SHARE; until test -e /tmp/go; do sleep 0.05; done; touch out/two; touch /tmp/tried")
	change "read = $SHARE"
	is_running "$outside"
	once subject 'touch /tmp/go; until test -e /tmp/tried; do sleep 0.05; done'
	exits 1 once subject touch "$SHARE"/out/three
	prints one once subject ls "$SHARE"/out
	same_jail
}

@test "the jail's root cannot keep a share by moving it aside" {
	policy 'user = sudo' "read = $SHARE/data"
	prints prices once subject "sudo mv $SHARE /srv/aside && cat /srv/aside/data/file"
	change 'user = sudo'
	withholds prices once subject sudo cat /srv/aside/data/file
}

@test "the agent cannot keep a share by making it look closed" {
	chown subject: "$SHARE"/out
	policy "read = $SHARE" "write = $SHARE/out"
	once subject "chmod 0 $SHARE/out"
	leave_running "until [ -e /tmp/go ]; do sleep 0.1; done; chmod 755 $SHARE/out; touch $SHARE/out/late; touch /tmp/tried"
	change "read = $SHARE"
	as subject 'touch /tmp/go; until [ -e /tmp/tried ]; do sleep 0.1; done'
	prints '' ls "$SHARE"/out
}

@test "nor by a mapping of a process whose first thread has exited" {
	local pid
	install -m 666 "$SHARE"/data/file "$SHARE"/out
	policy "write = $SHARE/out"
	once subject 'cat >/tmp/map.py' <<-EOF
		import ctypes, os, threading, time
		libc, file = ctypes.CDLL(None), os.open("$SHARE/out/file", os.O_RDWR)
		libc.mmap(None, 1, 3, 1, file, 0)
		os.close(file)
		threading.Thread(target=time.sleep, args=[600]).start()
		libc.pthread_exit(None)
	EOF
	pid=$(leave_running 'exec python3 /tmp/map.py')
	eventually as subject "grep -q '^State:.Z' /proc/$pid/status"
	change
	eventually as subject "test ! -e /proc/$pid"
}

@test "hide comes and goes, and holds by name while the host replaces the file" {
	local reader
	policy "read = $SHARE/data"
	note_jail
	reader=$(leave_running "exec sleep 600 <$SHARE/data/.env")
	prints key once subject cat "$SHARE"/data/.env
	change "read = $SHARE/data" "hide = $SHARE/**/.env"
	exits 1 is_running "$reader"
	withholds key once subject cat "$SHARE"/data/.env
	sed -i s/key/newer/ "$SHARE"/data/.env
	withholds newer once subject cat "$SHARE"/data/.env
	prints prices once subject cat "$SHARE"/data/file
	change "read = $SHARE/data"
	prints newer once subject cat "$SHARE"/data/.env
	same_jail
}

@test "the first hide within a writable share holds at once, and later logins get a new jail" {
	policy "write = $SHARE"
	note_jail
	says 'the first hide or read within a writable path' change "write = $SHARE" "hide = $SHARE/data/.env"
	withholds key agentjail run --jail "$JAIL" -- cat "$SHARE"/data/.env
	fails busy agentjail run --jail "$JAIL" -- mv "$SHARE"/data "$SHARE"/aside
	omits "$JAIL" entered_jail
	agentjail kill "$JAIL"
	note_jail
	change "write = $SHARE" "hide = $SHARE/data/.env $SHARE/data/file"
	withholds prices once subject cat "$SHARE"/data/file
	same_jail
}

@test "ceilings come and go, and a grant ends with its ceiling" {
	note_jail
	fails refused once subject agentjail request write:"$SHARE"/out
	change "may_request = write:$SHARE/out auto" 'may_request = net:web.test:25 auto'
	once subject "agentjail request write:$SHARE/out && touch $SHARE/out/new && agentjail request net:web.test:25"
	change 'may_request = net:web.test:25 auto'
	prints "write:$SHARE/out changed" last_event grant_end '"\(.grant) \(.reason)"'
	exits 1 once subject touch "$SHARE"/out/newer
	says hello greeting subject web.test 25
	same_jail
}

@test "variables and a rotated secret reach later commands, and the new secret is masked" {
	afterwards rm -f /root/token
	(umask 077 && echo first-dummy >/root/token)
	policy 'env = A=1' 'secret = TOKEN /root/token'
	connect subject
	note_jail
	echo second-dummy >/root/token
	prints second-dummy once subject 'echo $TOKEN'
	as subject ': first-dummy second-dummy'
	omits -dummy cat "$AUDIT"
	change 'env = B=2'
	prints '  2' as subject 'echo "$A $TOKEN $B"'
	same_jail
}

@test "limits and clocks change in place" {
	policy 'scratch = 8M'
	note_jail
	fails 'No space' once subject 'head -c 12M /dev/zero >/tmp/file'
	change 'scratch = 32M' 'open_files = 99' 'max_output = 1K'
	prints 99 once subject 'head -c 12M /dev/zero >/tmp/file; ulimit -n'
	fails 'max_output = 1K' once subject seq 1000
	change 'scratch = 32M'
	says 1000 once subject seq 1000
	same_jail
	change 'max_time = 1s'
	eventually has_no_jail subject
	eventually prints max_time last_event jail_end .reason
}

@test "edit says first what needs a new jail, run --jail reaches the old, and it still loses what is taken" {
	policy 'allow = web.test:25'
	note_jail
	once subject 'echo work >/tmp/file'
	EDITOR='sed -i $auser=sudo' agentjail edit test.conf >"$BATS_TEST_TMPDIR/said" </dev/null
	says "Jail $JAIL of subject will give way to a new jail for: user" sed '/^Changed/,$d' "$BATS_TEST_TMPDIR/said"
	prints '["user"]' jails_of subject 'stale_for | tojson'
	says "The last one, $JAIL, cannot take the new settings" once subject 'sudo test ! -e /tmp/file'
	prints work agentjail run --jail "$JAIL" -- cat /tmp/file
	says hello agentjail run --jail "$JAIL" -- bash -c 'cat </dev/tcp/web.test/25'
	change 'user = sudo'
	withholds hello agentjail run --jail "$JAIL" -- bash -c 'cat </dev/tcp/web.test/25'
	fails 'has no live jail' agentjail run --as peer --jail "$JAIL" -- true
	fails 'not a live jail' agentjail run --jail 000000000000 -- true
}

@test "a writable share right below / needs a new jail, and says so" {
	afterwards rm -rf /top
	mkdir -m 777 /top
	[ "$(mac)" != SELinux ] || chcon -t agentjail_share_t /top
	note_jail
	says 'writing to /top' change 'write = /top'
	once subject touch /top/file
	test -e /top/file
}

@test "a change that is taken back lets logins join the jail again" {
	note_jail
	says 'new jail for: syscalls' change 'profile = debug'
	omits 'new jail' change
	same_jail
}

@test "a reload that cannot add a share says why, and still takes away" {
	policy 'allow = web.test:25'
	connect subject
	fails "test.conf:2: $SHARE/missing: No such file" change "read = $SHARE/missing"
	exits 1 greeting subject web.test 25
	refused "$SHARE/missing"
	mkdir "$SHARE"/missing
	once subject ls "$SHARE"/missing
	fails 'not a key' change 'no = such'
	as subject ls "$SHARE"/missing
}

@test "twenty logins at once after a change reload the jail once" {
	local i before
	reconfigure_sshd sed -i '1i MaxStartups 100' /etc/ssh/sshd_config
	note_jail
	before=$(grep -c '"event":"reload"' "$AUDIT" || true)
	echo "write = $SHARE/out" >>"$POLICY"
	for i in {1..20}; do once subject touch "$SHARE/out/$i" & done
	wait
	prints 20 sh -c "ls $SHARE/out | wc -l"
	prints $((before + 1)) grep -c '"event":"reload"' "$AUDIT"
	same_jail
}

@test "a frozen jail takes a reload and stays frozen" {
	policy "read = $SHARE/data"
	connect subject
	agentjail freeze subject
	change
	prints true jails_of subject frozen
	agentjail thaw subject
	withholds prices as subject cat "$SHARE"/data/file
}
