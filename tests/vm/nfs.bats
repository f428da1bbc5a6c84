# Shares on NFS, from the guest's own server, with root_squash. Only the accounts can enter them.
load mac
load ../ssh/served

EXPORT=/srv/export
MOUNTED=/mnt/nfs
SHARE=$MOUNTED/closed/share

setup_file() {
	mkdir -p $EXPORT $MOUNTED
	install -d -m 750 -o alice -g users $EXPORT/closed
	usermod -aG users alice
	usermod -aG users subject
	echo "$EXPORT 127.0.0.1(rw,async,root_squash,no_subtree_check,fsid=0)" >/etc/exports
	printf '[nfsd]\ngrace-time=10\nlease-time=10\n' >/etc/nfs.conf
	systemctl start nfs-server
	mount -t nfs4 127.0.0.1:/ $MOUNTED
	# The server grants no open until its time of grace is over.
	SHARE=$MOUNTED/closed as_host alice 'touch first'
}

teardown_file() {
	umount -l $MOUNTED
	systemctl stop nfs-server
	gpasswd -d alice users
	gpasswd -d subject users
}

setup() {
	# shellcheck disable=SC2034 # for denials
	logged=$(wc -l </var/log/audit/audit.log)
	SHARE=$MOUNTED/closed
	as_host alice "mkdir -m 777 share-$BATS_TEST_NUMBER"
	SHARE+=/share-$BATS_TEST_NUMBER
}

@test "NFS: root is kept out, while check passes and everyday work is the account's" {
	fails 'Permission denied' ls "$SHARE"
	does_everyday_work
	omits "$SHARE" agentjail check
	prints '' denials
}

@test "NFS: a share gives the account's own rights and no more" {
	gives_only_the_accounts_rights
}

@test "NFS: changes show at once, and locks hold against the host" {
	shows_the_hosts_changes_at_once
	shares_its_locks
	prints '' denials
}

@test "NFS: hide and people's git directories hold" {
	keeps_its_covers
	prints '' denials
}

@test "NFS: grants, reloads and single files work" {
	comes_by_grant_and_reload
	prints '' denials
}

# is_stalled PID: that reader still runs, and prints nothing for the time of many turns. Where it
# waits depends on which of the jail's processes reached the server first.
is_stalled() {
	local before
	before=$(wc -l <"$BATS_TEST_TMPDIR/read")
	sleep 5
	kill -0 "$1" && equal "$before" "$(wc -l <"$BATS_TEST_TMPDIR/read")"
}

@test "NFS: a dead server stalls only the jails that use it, and those can be ended or go on later" {
	local reader
	as_host alice 'echo text >file'
	policy "write = $SHARE"
	as subject "cd $SHARE; echo up; while cat file; do sleep 0.2; done" >"$BATS_TEST_TMPDIR/read" 2>&1 3>&- &
	reader=$!
	eventually grep -q text "$BATS_TEST_TMPDIR/read"
	exits 1 is_stalled $reader
	afterwards systemctl start nfs-server
	systemctl stop nfs-server
	eventually is_stalled $reader
	once subject "cat $SHARE/file" >/dev/null 2>&1 3>&- &

	sleep 5
	prints agentjail once peer uname -n
	prints hello once alice echo hello
	says subject timeout 60 agentjail list
	timeout 60 agentjail reload bot
	timeout 90 agentjail add newcomer --key "$KEY"
	timeout 90 agentjail remove --purge newcomer
	is_stalled $reader
	timeout 60 agentjail kill subject
	exits 255 wait $reader
	eventually exits 1 pgrep -f '^cat file|^bash -c .*while cat file'

	systemctl start nfs-server
	as_host alice 'cat file'
	policy "write = $SHARE"
	prints text as subject "cat $SHARE/file"
}
