load helpers

setup() {
	make_share
	mkdir -m 777 "$SHARE"/{sub,sub/deep,'with space'}
	echo dummy | tee "$SHARE"/{file,sub/file,sub/deep/file,'with space/file'} >/dev/null
}

@test "read shares a directory that cannot be written" {
	as alice "touch $SHARE/new"
	policy "read = $SHARE"
	prints dummy as subject "cat $SHARE/sub/file"
	fails 'Read-only' as subject "touch $SHARE/other"
	fails 'No such file' as bot "cat $SHARE/file"
}

@test "write shares a directory, and new files are the account's on the host" {
	policy "write = $SHARE"
	as subject "mkdir $SHARE/made && echo new >$SHARE/made/file"
	prints 'subject subject new' echo "$(stat -c '%U %G' "$SHARE/made/file")" "$(cat "$SHARE/made/file")"
}

@test "a share gives no more than the account has on the host" {
	chmod 600 "$SHARE/file"
	policy "write = $SHARE"
	fails 'Permission denied' as subject "cat $SHARE/file"
	fails 'Permission denied' as subject "echo more >>$SHARE/sub/file"
	prints dummy as subject "cat $SHARE/sub/file"
}

@test "one file, and a quoted path with a space, can be shared alone" {
	policy "read = $SHARE/file, \"$SHARE/with space\""
	prints $'file\nwith space\ndummy\ndummy' as subject "cd $SHARE && ls && cat file with*/file"
}

@test "between read and write the longer path wins, and cannot be moved aside" {
	policy "write = $SHARE" "read = $SHARE/sub/deep"
	as subject "touch $SHARE/sub/new"
	fails 'Read-only' as subject "touch $SHARE/sub/deep/new"
	fails 'busy' as subject "mv $SHARE/sub $SHARE/moved"
	policy "read = $SHARE" "write = $SHARE/sub/deep"
	as subject "touch $SHARE/sub/deep/new"
	fails 'Read-only' as subject "touch $SHARE/sub/other"
}

@test "hide covers files and directories, beats a share, and cannot be moved aside" {
	policy "write = $SHARE $SHARE/sub/deep" "hide = $SHARE/file $SHARE/sub/deep /bin/gzip"
	prints dummy as subject "cat $SHARE/sub/file"
	fails 'Permission denied' as subject "cat $SHARE/file"
	fails 'Permission denied' as subject "cat $SHARE/sub/deep/file"
	fails 'Permission denied' as subject /usr/bin/gzip
	fails 'busy' as subject "mv $SHARE/sub $SHARE/moved"
	fails 'cannot' as subject "rm -f $SHARE/file"
	fails 'failed to create' as subject "ln $SHARE/file $SHARE/link"
}

@test "nothing is made in the host's directories" {
	local before
	before=$(find /srv /usr/local | sort)
	policy "write = $SHARE" "read = $SHARE/sub/deep" "hide = $SHARE/absent $SHARE/sub/absent/file"
	as subject true
	equal "$before" "$(find /srv /usr/local | sort)"
}

@test "a share that is missing, or passes through a link, refuses the login" {
	policy "read = $SHARE/absent"
	refused "test.conf:2: $SHARE/absent: No such file"
	ln -s /etc "$SHARE/link"
	policy "read = $SHARE/link/ssl"
	refused 'passes through a symbolic link'
}

@test "a share that overlaps our files or sshd's is refused, under any name" {
	local path
	for path in /etc /etc/ssh /var /var/lib/agentjail/work/peer /run /var/log; do
		policy "read = $path"
		refused "$path overlaps"
	done
	afterwards umount "$SHARE/sub"
	mount --bind /var/lib "$SHARE/sub"
	policy "read = $SHARE/sub"
	refused "overlaps /var/lib/agentjail"
	policy "read = $SHARE"
	refused "overlaps /var/lib/agentjail"
	umount "$SHARE/sub"
	afterwards umount "$SHARE/with space"
	mount --bind "$WORK/peer" "$SHARE/with space"
	refused "overlaps /var/lib/agentjail"
	policy "read = '$SHARE/with space'"
	refused "overlaps /var/lib/agentjail"
	policy "read = $SHARE/sub"
	once subject true
}

@test "a hidden path may not depend on a link that the agent could change" {
	ln -s sub "$SHARE/current"
	policy "write = $SHARE" "hide = $SHARE/current/file"
	refused 'test.conf:3: a hidden path passes through a symbolic link'
	fails 'name the real path' agentjail check
	afterwards rm /opt/link
	ln -s "$SHARE/current" /opt/link
	policy "write = $SHARE" 'hide = /opt/link/file'
	refused 'passes through a symbolic link'
	fails 'name the real path' agentjail check
}

@test "check warns of a writable share that every jail sees as part of the system" {
	afterwards rmdir /opt/app
	mkdir /opt/app
	policy 'read = /opt/app'
	omits warn agentjail check
	policy 'write = /opt/app'
	says 'every other jail sees it' agentjail check
}

@test "hide holds in a read-only share that the agent enters by its group, or else the login is refused" {
	local lines
	mkdir "$SHARE"/inner
	echo secret | tee "$SHARE"/{,inner/}.env >/dev/null
	echo plain | tee "$SHARE"/{,inner/}plain >/dev/null
	chown alice:subject "$SHARE"/{,inner}
	chmod 750 "$SHARE"/{,inner}
	for lines in "read = $SHARE|hide = $SHARE/.env $SHARE/inner/.env" "read = $SHARE|hide = $SHARE/**/.env" \
		"may_request = read:$SHARE auto|hide = $SHARE/.env $SHARE/inner/.env"; do
		policy "${lines%|*}" "${lines#*|}"
		[[ $lines = read* ]] || as subject agentjail request "read:$SHARE"
		prints $'plain\nplain' as subject "cat $SHARE/{,inner/}{.env,plain}; true"
		sed -i s/x/y/ "$SHARE"/{,inner/}.env
		prints $'plain\nplain' as subject "cat $SHARE/{,inner/}{.env,plain}; true"
	done
	as subject agentjail release --all
	fails 'No such file' as subject "cat $SHARE/plain"
	chmod 711 "$SHARE"
	policy "read = $SHARE" "hide = $SHARE/**/.env"
	refused "nothing can be hidden in $SHARE"
	policy "read = $SHARE"
	prints plain as subject "cat $SHARE/plain"
}

@test "a wildcard that would hide nothing of the kernel's files is refused" {
	policy 'hide = /proc/cpu*'
	refused 'name each path'
	policy 'hide = /proc/cpuinfo'
	withholds processor as subject cat /proc/cpuinfo
}
