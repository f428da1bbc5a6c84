# Tests of shares without idmapped mounts. The file that loads this has mount_share, which makes
# $SHARE such a one. The host then works in it as alice, since NFS may keep root out.

servers() {
	pgrep -u subject -f '^agentjail-files'
}

as_host() {
	setpriv --reuid "$1" --regid "$1" --init-groups sh -ec "cd $SHARE; $2"
}

# holding USER PYTHON: a process of the host, or for subject of the jail, takes a lock on `db`.
holding() {
	local code="import fcntl, time; f = open('db', 'r+'); $2; print('held', flush=True); time.sleep(600)"
	: >"$BATS_TEST_TMPDIR/held"
	if [ "$1" = subject ]; then
		as subject "cd $SHARE && echo \$\$ >/tmp/holder && exec python3 -c \"$code\"" >"$BATS_TEST_TMPDIR/held" 2>&1 3>&- &
	else
		(exec setpriv --reuid "$1" --regid "$1" --init-groups env -C "$SHARE" python3 -c "$code") >"$BATS_TEST_TMPDIR/held" 3>&- &
	fi
	HOLDER=$!
	eventually grep -q held "$BATS_TEST_TMPDIR/held"
}

does_everyday_work() {
	policy "write = $SHARE" "$@"
	as subject "cd $SHARE && sh -e" <<-'EOF'
		mkdir -p work/deep && cd work
		printf 'int main(void) { return 42; }\n' >a.c
		cc a.c -o a && ./a || test $? = 42
		git init -q . && git add . && git -c user.name=a -c user.email=a@b commit -qm first
		git gc -q && git fsck
		sed -i s/42/7/ a.c && chmod 640 a.c && ln a.c hard && ln -s a.c soft && mv deep moved
		touch -d @86400 moved && truncate -s 3 hard && echo more >>soft
		mkfifo pipe && { echo through >pipe & } && test "$(cat pipe)" = through
		python3 -c 'import os, sqlite3, tempfile
		db = sqlite3.connect("db"); db.executescript("pragma journal_mode=wal; create table t(x); insert into t values(1)")
		with tempfile.TemporaryFile(dir=".") as file: file.write(b"abc"); file.flush(); assert os.fstat(file.fileno()).st_size == 3'
		test -O a.c && test -G a.c
	EOF
	prints $'subject subject 640 2\n86400\nintmore' as_host subject 'cd work; stat -c "%U %G %a %h" a.c; stat -c %Y moved; cat soft'
	as subject "rm -r $SHARE/work"
	eventually prints '' as_host alice 'ls -A'
}

gives_only_the_accounts_rights() {
	afterwards groupdel crew
	groupadd crew
	gpasswd -a alice crew && gpasswd -a subject crew
	as_host alice 'echo hers >private; chmod 600 private; echo ours >common; chgrp crew common; chmod 660 common
		echo seen >public; chmod 644 public; mkdir -m 711 unlisted; echo known >unlisted/file'
	for user in self root; do
		policy "write = $SHARE" "user = $user"
		prints $'ours\nseen' as subject "cd $SHARE && cat common public && : >>common && touch mine && chgrp crew mine"
		fails 'Permission denied' as subject "cat $SHARE/private"
		fails 'Permission denied' as subject "echo x >>$SHARE/public"
		fails 'Permission denied' as subject "cat $SHARE/unlisted/file"
		fails 'not permitted' as subject "chown 0:0 $SHARE/public"
		fails 'not permitted' as subject "chmod 666 $SHARE/public"
		as subject "chmod u+s $SHARE/mine" || true
		prints 'subject crew -rw' as_host alice 'stat -c "%U %G %.3A" mine; ! test -u mine'
	done
	policy "read = $SHARE"
	prints $'ours\nnobody' as subject "cd $SHARE && cat common && stat -c %U public"
	fails 'Read-only' as subject "touch $SHARE/common"
	disconnect subject
}

follows_no_link_and_opens_no_socket() {
	as_host alice 'ln -s /etc/agentjail-test-host absolute; ln -s ../../etc/agentjail-test-host relative; mkfifo -m 666 fifo'
	afterwards kill "$(as_host alice "umask 0; probe serve $SHARE/socket hers")"
	policy "write = $SHARE"
	as_host subject 'cat absolute'
	fails 'No such file' as subject "cat $SHARE/absolute"
	fails 'No such file' as subject "cat $SHARE/relative"
	prints hers as_host subject "probe call $SHARE/socket"
	withholds hers as subject "probe call $SHARE/socket"
}

shows_the_hosts_changes_at_once() {
	policy "write = $SHARE"
	as_host alice 'echo one >file'
	prints one as subject "cat $SHARE/file"
	as_host alice 'echo two >>file'
	prints $'one\ntwo' as subject "cat $SHARE/file"
	as_host alice 'echo three >new; mv new file'
	prints three as subject "cat $SHARE/file"
	as_host alice 'rm file; mkdir file'
	prints directory as subject "stat -c %F $SHARE/file"
}

shares_its_locks() {
	local lock try
	policy "write = $SHARE"
	as_host alice 'touch db; chmod 666 db'
	for lock in flock lockf; do
		try="import fcntl; fcntl.$lock(open('db', 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
		holding alice "fcntl.$lock(f, fcntl.LOCK_EX)"
		fails BlockingIOError as subject "cd $SHARE && python3 -c \"$try\""
		exits 124 as subject "cd $SHARE && timeout 1 python3 -c \"${try/ | fcntl.LOCK_NB/}\""
		kill $HOLDER
		as subject "cd $SHARE && python3 -c \"${try/ | fcntl.LOCK_NB/}\""
		holding subject "fcntl.$lock(f, fcntl.LOCK_EX)"
		fails BlockingIOError as_host alice "python3 -c \"$try\""
		fails BlockingIOError as subject "cd $SHARE && python3 -c \"$try\""
		as subject 'kill $(cat /tmp/holder)'
		eventually as_host alice "python3 -c \"$try\""
	done
}

keeps_its_covers() {
	as_host alice 'umask 0; echo secret >.env; git init -q hers; mkdir mine'
	as_host subject 'mkdir own; echo secret >own/.env'
	policy "write = $SHARE" "hide = $SHARE/**/.env"
	withholds secret as subject "cat $SHARE/.env"
	fails 'Read-only' as subject "touch $SHARE/hers/.git/hooks/pre-commit"
	fails 'not permitted' as subject "chmod 0 $SHARE/own"
	withholds secret as subject "cat $SHARE/own/.env"
	as_host alice 'umask 0; echo secret >mine/.env; git init -q later; git -C hers config a.b c'
	withholds secret as subject "cat $SHARE/mine/.env"
	fails 'Read-only' as subject "echo >>$SHARE/hers/.git/config"
	eventually fails 'Read-only' as subject "touch $SHARE/later/.git/hooks/pre-commit"
	as subject "touch $SHARE/later/plain"
}

comes_by_grant_and_reload() {
	as_host alice 'umask 0; mkdir part; echo text >part/file; echo alone >single'
	policy "may_request = write:$SHARE auto"
	for path in "$SHARE/part" "$SHARE"; do
		as subject agentjail request "write:$path" --for 1m
		as subject "echo more >>$SHARE/part/file"
		as subject agentjail release "write:$path"
		withholds text as subject "cat $SHARE/part/file"
	done
	prints $'text\nmore\nmore' as_host alice 'cat part/file'
	change "write = $SHARE/part" "read = $SHARE/single"
	prints alone as subject "cat $SHARE/single && touch $SHARE/part/new"
	change "read = $SHARE/part"
	fails 'Read-only' as subject "touch $SHARE/part/new"
	disconnect subject
	eventually exits 1 servers
}
