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
	policy "write = $SHARE $SHARE/.git"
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

@test "openat2 works beside a writable share, and a set-id file that it could make cannot be filled" {
	local name
	prints True as subject "cd $SHARE && python3 -c 'import ctypes, os
print(ctypes.CDLL(None).syscall(437, -100, b\".\", (ctypes.c_uint64 * 3)(os.O_PATH, 0, 8), ctypes.c_size_t(24)) > 0)'"
	for name in written grown reserved copied; do install -o subject -g project -m 6755 /dev/null "$SHARE/$name"; done
	as subject "cd $SHARE && echo >>written && truncate -s 9 grown && fallocate -l 9 reserved && python3 -c 'import os
os.copy_file_range(os.open(\"written\", os.O_RDONLY), os.open(\"copied\", os.O_WRONLY), 1)'"
	prints '' find "$SHARE" -type f -perm /6000
}

@test "an edit in place and a copy keep the ACL entries of other people" {
	local before
	setfacl -m d:u:1500000:r "$SHARE"
	install -o subject -m 640 /etc/hostname "$SHARE/file"
	setfacl -m u:peer:r,g:peer:r,u:1500000:r "$SHARE/file"
	before=$(getfacl -cnp "$SHARE/file")
	prints '' as subject "cd $SHARE && sed -i s/a/b/ file 2>&1 && cp -p file copy && cp -a file ~/away && cp -p ~/away back"
	for name in file copy back; do prints "$before" getfacl -cnp "$SHARE/$name"; done
	fails 'not permitted' as subject "chown $(id -u peer) $SHARE/file"
}

@test "check warns of shares between agents" {
	policy "read = $SHARE" '[account peer]' "read = $SHARE"
	omits crosstalk agentjail check
	mkdir "$SHARE/deep"
	policy "write = $SHARE" '[account peer]' "read = $SHARE/deep"
	says "subject writes $SHARE, which peer reads" agentjail check
}
