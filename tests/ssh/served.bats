# Shares without idmapped mounts, here on ramfs. tests/vm/nfs.bats does the same on NFS.
load helpers
load served

setup() {
	make_share
	afterwards umount -l "$SHARE"
	mount -t ramfs -o mode=777 none "$SHARE"
}

@test "a compiler, git and SQLite work in a served share, and the files are the account's" {
	does_everyday_work
}

@test "the same with root inside" {
	does_everyday_work 'user = root'
}

@test "a served share gives the account's own rights and no more" {
	gives_only_the_accounts_rights
}

@test "a served share leads to no file beside it, and to no socket of the host" {
	follows_no_link_and_opens_no_socket
}

@test "a served share shows the host's changes at once" {
	shows_the_hosts_changes_at_once
}

@test "locks hold between a served share and the host" {
	shares_its_locks
}

@test "hide and people's git directories hold in a served share" {
	keeps_its_covers
}

@test "grants, reloads and single files are served too, and the servers end with the jail" {
	comes_by_grant_and_reload
}

@test "a file that the host replaces is stale for a reader, and a log stays writable" {
	policy "write = $SHARE"
	as_host alice 'umask 0; echo old >file; echo first >log'
	as subject "cd $SHARE; exec 4<file 5>>log; touch opened; until [ -e go ]; do sleep 0.1; done
		sed '' file; echo second >&5; cat <&4 | sed s/^/was:/; sed '' <&4" >"$BATS_TEST_TMPDIR/said" 2>&1 &
	eventually test -e "$SHARE/opened"
	as_host alice 'echo new >copy; mv copy file; mv log log.1; : >log; touch go'
	exits 4 wait $!
	says new cat "$BATS_TEST_TMPDIR/said"
	omits was:new cat "$BATS_TEST_TMPDIR/said"
	says Stale cat "$BATS_TEST_TMPDIR/said"
	prints $'first\nsecond' cat "$SHARE/log.1"
}

@test "a lock's file can go while another waits for it, and open files outlast their names" {
	policy "write = $SHARE"
	as subject "cd $SHARE; exec 9>lock; flock 9; timeout 20 flock lock true 9>&- & sleep 0.5; rm lock; exec 9>&-; wait \$!"
	prints old as subject "cd $SHARE; mkdir d; echo old >d/log; exec 8<d/log; mv d e; mkdir d; echo new >d/log; sed '' <&8"
	as subject "cd $SHARE; mkdir gone; exec 7<gone; rmdir gone; python3 -c 'import os; os.fsync(7)'"
}

@test "the server is the account, with no files, a filter and no capability; if it dies the share is shut" {
	echo text >"$SHARE/file"
	policy "read = $SHARE"
	prints text as subject "cat $SHARE/file"
	says $'Seccomp:\t2' cat "/proc/$(servers)/status"
	says $'CapPrm:\t0000000000000000' cat "/proc/$(servers)/status"
	prints '' ls -A "/proc/$(servers)/root/"
	kill -KILL "$(servers)"
	eventually fails 'not connected' as subject "cat $SHARE/file"
	umount -l "$SHARE"
	echo text >"$SHARE/file"
	policy "read = $SHARE"
	prints text as subject "cat $SHARE/file"
	exits 1 servers
}

@test "a share that holds a filesystem of the kernel's is refused, and check says so" {
	mkdir "$SHARE/proc"
	mount -t proc proc "$SHARE/proc"
	policy "read = $SHARE"
	refused "has proc mounted at $SHARE/proc"
	fails "has proc mounted at $SHARE/proc" agentjail check
	umount "$SHARE/proc"
	as subject "ls $SHARE/proc"
}

@test "a served share leaves the host its reserve" {
	mount -t tmpfs -o size=64m,mode=777 none "$SHARE"
	afterwards umount -l "$SHARE"
	mkdir "$SHARE/unmapped"
	mount -t ramfs none "$SHARE/unmapped"
	policy "write = $SHARE"
	fails 'No space left' as subject "head -c 60M /dev/zero >$SHARE/big"
	between $((40 << 20)) $((48 << 20)) "$(stat -c %s "$SHARE/big")"
	policy "write = $SHARE" 'disk = unlimited'
	as subject "head -c 60M /dev/zero >$SHARE/big"
}
