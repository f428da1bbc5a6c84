# A denial is explained where a model meets it, and the advice works when it is followed.
load helpers
load far

setup() {
	make_share
	mkdir -m 777 "$SHARE"/{data,asked,out}
	echo prices | tee "$SHARE"/{data,asked}/file >"$SHARE"/data/.env
	RULES=("read = $SHARE/data" "hide = $SHARE/data/.env" "may_request = read:$SHARE/asked auto"
		"may_request = write:$SHARE/out auto" 'scratch = 4M')
	policy "${RULES[@]}"
}

# As an agent CLI runs a command: it keeps stdout and stderr, in sockets, pipes or files, and itself
# succeeds. Prints what the command wrote to stderr, and fails if a hint is anywhere else.
shell_tool() {
	as subject "python3 - $1 ${2@Q}" 2>"$BATS_TEST_TMPDIR/outer" <<-'EOF'
		import socket, subprocess, sys, tempfile
		kind, command = sys.argv[1:]
		if kind == "file":
		    ours = theirs = tempfile.TemporaryFile(dir=".")
		elif kind == "socket":
		    ours, theirs = (each.makefile("rwb", 0) for each in socket.socketpair())
		else:
		    theirs = subprocess.PIPE
		done = subprocess.run(["bash", "-c", command], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=theirs)
		assert b"agentjail:" not in done.stdout
		if kind == "file":
		    ours.seek(0)
		print((done.stderr if kind == "pipe" else ours.read(65536)).decode())
	EOF
	prints '' cat "$BATS_TEST_TMPDIR/outer"
}

# hinted_once TEXT COMMAND...
hinted_once() {
	local said
	said=$("${@:2}" 2>&1) || true
	{ contains "$1" "$said" && equal 1 "$(grep -c 'agentjail: ' <<<"$said")"; } || complain "from: ${*:2}" "$said"
}

at_terminal() {
	as subject -qtt -o SetEnv=TERM=dumb -- 'PS1= bash --norc -i' < <(printf '%s\n' "$1" 'exit 0' 3>&-)
}

# hinted_everywhere TEXT COMMAND
hinted_everywhere() {
	hinted_once "$1" as subject "$2" &&
		hinted_once "$1" as subject "$2 | cat" &&
		hinted_once "$1" as subject "$2; exit 3" &&
		hinted_once "$1" shell_tool pipe "$2" &&
		hinted_once "$1" shell_tool socket "$2 && echo done" &&
		hinted_once "$1" shell_tool file "eval ${2@Q} </dev/null && pwd" &&
		hinted_once "$1" at_terminal "$2" &&
		omits agentjail: as subject "{ $2; } 2>/dev/null; true"
}

# follow_advice COMMAND: it fails, and succeeds once the agent or the admin has done as the hint says.
follow_advice() {
	local said
	! said=$(as subject "$1" 2>&1 </dev/null) || complain "it was not denied: $1" || return
	said=$(grep 'agentjail: ' <<<"$said" | sed 's/ (more: agentjail why)//')
	if [[ $said == *'; run: '* ]]; then
		as subject "${said##*; run: }"
	else
		contains 'an admin can set: ' "$said" || return
		RULES+=("${said##*an admin can set: }")
		change "${RULES[@]}" >"$BATS_TEST_TMPDIR/reloaded"
		! grep -q 'new jail' "$BATS_TEST_TMPDIR/reloaded" || disconnect subject
	fi
	as subject "${2:-$1}" </dev/null
}

@test "a denied host" {
	hinted_everywhere 'denied net web.test: allow does not cover it; an admin can set: allow = web.test:80' \
		'python3 -c "import urllib.request as u; u.urlopen(\"http://web.test/\")"'
}

@test "a denied host is explained also when the broker stalls right after its answer" {
	policy 'allow = other.test:443'
	as subject getent hosts other.test
	strace -qo /dev/null -p "$(broker_of subject)" -e inject=sendto:delay_exit=2000000 3>&- &
	afterwards kill $!
	eventually says $'TracerPid:\t'$! cat "/proc/$(broker_of subject)/status"
	fails 'denied net web.test' as subject getent ahostsv4 web.test
}

@test "a host under quiet is denied and logged, with no hint" {
	policy 'quiet = *.other.test'
	hinted_once 'denied net web.test' as subject 'cat </dev/tcp/web.test/25'
	withholds agentjail: as subject 'cat </dev/tcp/usage.other.test/443'
	prints usage.other.test last_event denial .what
}

@test "a denied system call" {
	hinted_everywhere 'denied syscall ptrace' 'strace -o /dev/null true'
}

@test "a path that could be requested" {
	hinted_everywhere "run: agentjail request read:$SHARE/asked/file" "cat $SHARE/asked/file"
	hinted_once "denied read $SHARE/asked/file" as subject "python3 -c 'open(\"$SHARE/asked/file\")'"
}

@test "a hidden path" {
	hinted_everywhere 'hide covers it' "cat $SHARE/data/.env"
	hinted_once "denied read $SHARE/data/.env" as subject "cd $SHARE/data && grep KEY .env"
}

@test "a read-only path" {
	hinted_everywhere 'it is shared only for reading' "touch $SHARE/data/new"
	hinted_once "denied write $SHARE/data/new" shell_tool pipe "echo text >$SHARE/data/new"
	hinted_once 'the system is read-only' shell_tool pipe 'cp /bin/true /usr/local/bin/mine'
	hinted_once 'the system is read-only' as subject 'touch /usr/mine 2>/tmp/log; touch /usr/mine; true'
}

@test "a namespace, a socket family and sudo" {
	hinted_everywhere 'so switch an inner sandbox off' 'unshare -U true'
	hinted_everywhere 'only Unix, TCP and UDP sockets' "python3 -c 'import socket; socket.socket(socket.AF_PACKET)'"
	hinted_once 'an admin can set: user = sudo' shell_tool pipe 'cd /tmp && sudo apt update'
	says 'but this jail cannot make namespaces' as subject agentjail why syscall unshare
}

@test "a full scratch space" {
	hinted_everywhere 'limit reached: scratch = 4M' 'dd if=/dev/zero of=/tmp/big bs=1M count=8'
}

@test "a service of the host on localhost" {
	hinted_everywhere 'a service of the host would be at host.internal:4118' 'probe call 4118'
}

@test "a failure that the jail has not caused gets no hint" {
	as subject 'probe serve 4119 hello'
	for command in 'cat /srv/absent' "grep absent $SHARE/data/file" "cp $SHARE/data/absent /tmp" 'exit 3' \
		'probe call 4119 && false' "echo $SHARE/asked/file; ls /absent 2>&1 >/dev/null | cat" \
		"agentjail why read $SHARE/asked/file"; do
		as subject "$command" 2>&1 | exits 1 grep 'agentjail: '
	done
}

@test "the agent's text stays text in a hint" {
	local said
	said=$(as subject "cat \$'$SHARE/asked/\\e[2Jx'" 2>&1) || true
	lacks $'\e' "$said"
}

@test "a daemon that closes stderr, and a full pipe, hold nothing up" {
	timeout 30 ssh -n -S none subject@host "python3 -c 'import os, time
if os.fork(): os._exit(0)
for fd in 0, 1, 2: os.close(fd)
time.sleep(600)'"
	prints 1 as subject "python3 - $SHARE/asked/file" <<-'EOF'
		import os, subprocess, sys
		_, full = os.pipe()
		os.write(full, bytes(65536))
		print(subprocess.run(["/usr/bin/test", "-e", sys.argv[1]], stderr=full).returncode)
	EOF
}

@test "a grant ends cleanly while a process has just closed a stderr that is within it" {
	as subject "for i in 1 2 3 4 5 6 7 8; do
		agentjail request write:$SHARE/out -- sh -c 'exec cat /absent 2>$SHARE/out/log'; done; true"
	prints 'released 0' last_event grant_end '"\(.reason) \(.killed)"'
	as subject true
}

@test "advice for hosts works: it has the port of the command line, or a preset" {
	follow_advice 'cat </dev/tcp/web.test/25'
	follow_advice 'python3 -c "import urllib.request as u; u.urlopen(\"http://other.test/\")"'
	follow_advice 'cat </dev/tcp/44.128.0.3/26'
	fails 'allow = git.test:22 ' as subject git ls-remote git@git.test:acme/app.git
	fails 'allow = git.test:2222 ' as subject git ls-remote ssh://git@git.test:2222/acme/app.git
	says 'allow = git.test:2222' as subject agentjail why
	echo 'import socket; socket.create_connection(("pypi.org", 443))' | as subject 'cat >/tmp/fetch.py'
	follow_advice 'python3 /tmp/fetch.py'
	contains 'allow = @pypi' "${RULES[*]}"
	fails 'exists only in the jail' as subject 'cat </dev/tcp/198.18.0.2/54'
}

@test "advice for paths works, also for a file that does not exist yet" {
	follow_advice "cat $SHARE/asked/file"
	follow_advice "touch $SHARE/out/new"
	mkdir -m 777 "$SHARE"/data/cache
	follow_advice "touch $SHARE/data/cache/lock"
	contains "write = $SHARE/data/cache" "${RULES[-1]}"
}

@test "advice for the lock file beside a shared file names its directory, as check does" {
	echo '{}' >"$SHARE"/asked/settings.json
	policy "write = $SHARE/asked/settings.json"
	says 'share its directory' agentjail check
	fails "an admin can set: write = $SHARE/asked"$'\n' as subject "agentjail why write $SHARE/asked/settings.json.lock; echo .; false"
}

@test "advice for a system call, for root and for a service of the host works" {
	follow_advice 'strace -o /dev/null true' 'agentjail why syscall ptrace'
	serve 4118 hello
	follow_advice 'probe call 4118' 'grep hello </dev/tcp/host.internal/4118'
	follow_advice 'sudo true'
	fails $'sandbox off\n' as subject 'exec 2>&1; unshare -U true; echo .; false'
	RULES=()
	policy
	follow_advice 'unshare -Urm true'
}
