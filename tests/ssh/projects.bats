# A directory that people and agents share. subject and alice are in the group project.
load helpers

setup() {
	make_share
	afterwards groupdel project
	groupadd -U subject,alice project
	chown alice:project "$SHARE"
	chmod 2770 "$SHARE"
	policy "write = $SHARE" '[account peer]' "write = $SHARE"
}

@test "a group's directory opens to its members only, and new files get its group" {
	prints project as subject "mkdir $SHARE/dir && touch $SHARE/dir/file && stat -c %G $SHARE/dir/file"
	prints 'subject project' stat -c '%U %G' "$SHARE/dir/file"
	fails 'Permission denied' once peer "ls $SHARE"
}

@test "an ACL gives just what it says, and default ACLs reach new files" {
	echo dummy | tee "$SHARE"/{open,shut}
	chmod 600 "$SHARE"/{open,shut}
	setfacl -m u:peer:rwx,d:u:alice:rw "$SHARE"
	setfacl -m u:peer:r "$SHARE/open"
	prints dummy once peer "cat $SHARE/open && touch $SHARE/new"
	fails 'Permission denied' once peer "cat $SHARE/shut"
	fails 'Permission denied' once peer "echo >>$SHARE/open"
	says 'user:alice:rw-' getfacl -p "$SHARE/new"
}

@test "a person and an agent take turns in one git repository" {
	local commit='git -c user.name=test -c user.email=test@localhost commit -q --allow-empty -m'
	once alice "umask 002 && cd $SHARE && git init -q --shared=group && $commit one"
	as subject "umask 002 && cd $SHARE && git checkout -qb topic/x && seq 9 >file && git add file && $commit two && git gc -q"
	prints 3 once alice "umask 002 && cd $SHARE && git branch topic/y && $commit three && git fsck && git rev-list --count HEAD"
	prints '' find "$SHARE/.git" -type d ! -perm -2070
}

@test "no set-id file can be left, by any call, while a directory keeps its set-gid bit" {
	local try='cd '$SHARE' && mkdir $USER && cd $USER && python3 -c "
import ctypes, os
def attempt(act):
    try: act()
    except OSError: pass
for name in \"abcd\": open(name, \"w\").close()
os.chmod(\"a\", 0o6755)
os.fchmod(os.open(\"b\", os.O_RDONLY), 0o4755)
os.chmod(\"c\", 0o2755, dir_fd=os.open(\".\", os.O_PATH))
assert ctypes.CDLL(None).lchmod(b\"d\", 0o4755) == 0
attempt(lambda: os.open(\"e\", os.O_CREAT, 0o4755))
attempt(lambda: os.mknod(\"f\", 0o104755))
attempt(lambda: os.link(\"/proc/self/fd/%d\" % os.open(\".\", os.O_TMPFILE | os.O_RDWR, 0o4755), \"g\", src_dir_fd=0))
how = (ctypes.c_uint64 * 3)(os.O_CREAT, 0o4755, 0)
ctypes.CDLL(None).syscall(437, -100, b\"h\", how, ctypes.c_size_t(24))
os.chmod(\".\", 0o2775)"'
	once alice "$try"
	equal 8 "$(find "$SHARE/alice" -type f -perm /6000 | wc -l)"
	as subject "$try"
	prints '' find "$SHARE/subject" -type f -perm /6000
	prints $'2775\n755\n755\n755\n755' stat -c %a "$SHARE"/subject/{,a,b,c,d}
	fails 'mknod: ' as subject "mknod $SHARE/device c 1 3"
	fails 'Operation not permitted' as subject "chmod 2777 $SHARE"
}

@test "a socket in a share is shut" {
	needs_landlock_abi 9
	serve "$SHARE/socket" host
	prints host once alice probe call "$SHARE/socket"
	fails EACCES as subject probe call "$SHARE/socket"
	prints own as subject "probe serve $SHARE/own own >/dev/null && probe call $SHARE/own"
}

@test "check warns of sockets, repositories, and shares between agents" {
	policy "read = $SHARE" '[account peer]' "read = $SHARE"
	mkdir "$SHARE/deep"
	git init -q "$SHARE/deep/repo"
	lacks warn "$(agentjail check)"
	serve "$SHARE/deep/socket" host
	policy "write = $SHARE" '[account peer]' "read = $SHARE/deep"
	says "$SHARE/deep/socket is a socket" agentjail check
	says "$SHARE/deep/repo/.git is a git repository" agentjail check
	says "subject writes $SHARE, which peer reads" agentjail check
	policy "write = $SHARE" "read = $SHARE/deep/repo/.git" "hide = $SHARE/deep/socket"
	lacks warn "$(agentjail check)"
}
