# Under either AppArmor or SELinux.
load mac

@test "a shell, git, a C build, Python and sftp work with no denial logged" {
	cd "$BATS_TEST_TMPDIR"
	afterwards disconnect subject
	printf '#include <stdio.h>\nint main(void) { return puts("built") < 0; }\n' >hello.c
	connect subject
	sftp -q -o "ControlPath=$(socket_of subject)" -b - subject@host <<<'put hello.c'
	says built as subject 'set -e; git init -q repo; cd repo; mv ../hello.c .; make -s hello; git add hello.c
		git -c user.name=test -c user.email=test@localhost commit -qm first; git fsck; ./hello'
	prints 3 as subject python3 - <<-'EOF'
		import multiprocessing, socket, sqlite3, subprocess, tempfile
		server = socket.create_server(("localhost", 0))
		socket.create_connection(server.getsockname()).close()
		subprocess.run(["ps", "ax"], stdout=tempfile.TemporaryFile(), check=True)
		with multiprocessing.get_context("fork").Pool(1) as pool:
		    print(sum(pool.map(abs, [-1, -2])))
	EOF
	says 'in jail' once subject -tt <<<'agentjail status; exit'
	agentjail verify subject
	agentjail doctor
	disconnect subject
	prints '' denials
}

@test "keyboard-interactive logins are jailed and labelled" {
	reconfigure_sshd sed -i -E 's/^((KbdInteractive|ChallengeResponse)Authentication) no/\1 yes/' /etc/ssh/sshd_config
	afterwards usermod -p '*' peer
	chpasswd <<<peer:dummy
	prints "$(as peer "$LABEL")" with_password dummy peer keyboard-interactive "$LABEL"
}

@test "the jail works with unprivileged user namespaces switched off" {
	as alice unshare --user true
	afterwards sysctl -q kernel.unprivileged_userns_clone=1
	sysctl -q kernel.unprivileged_userns_clone=0
	fails 'Operation not permitted' as alice unshare --user true
	prints agentjail once bot uname -n
}

@test "a share that check accepts works" {
	make_share
	echo dummy >"$SHARE/file"
	policy "write = $SHARE"
	says 'is valid' agentjail check
	prints dummy as subject "cp $SHARE/file $SHARE/copy && cat $SHARE/copy"
}
