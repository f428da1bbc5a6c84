load ../helpers

@test "an agent lands in its workspace under its own name and uid, and root's files are root's" {
	local name=bot system='root /bin/bash' uid
	uid=$(inside_uid bot)
	! all_are_root || name=root
	! all_nest || name=root uid=0 system='nobody /usr/local/bin/inner-shell'
	prints "$name $uid /home/bot $system" \
		as bot 'echo $(id -un) $(id -u) $PWD $(stat -Lc %U /bin/sh) $SHELL'
	as bot 'echo kept >note'
	prints "bot kept" echo "$(stat -c %U "$WORK/bot/note")" "$(cat "$WORK/bot/note")"
}

@test "a person's home is not there, even when all may read it" {
	afterwards chmod 700 /home/alice
	chmod 755 /home/alice
	as alice 'echo dummy >/home/alice/diary'
	prints dummy setpriv --reuid bot --regid bot --clear-groups cat /home/alice/diary
	fails 'No such file' as bot cat /home/alice/diary
	prints bot as bot ls /home
}

@test "world-readable files of the host are not there" {
	local place
	local -a dummies=()
	for place in / /etc/ /srv/ /tmp/ /var/tmp/ /var/lib/ /var/log/ /run/ /dev/shm/; do
		dummies+=("${place}dummy")
		afterwards rm "${place}dummy"
		echo dummy >"${place}dummy"
	done
	prints ${#dummies[@]} as alice "cat ${dummies[*]} | grep -c dummy"
	prints ${#dummies[@]} as bot "cat ${dummies[*]} 2>&1 | grep -c 'No such file'"
}

@test "sshd's settings, PAM, the shadow file and our own state are not there" {
	local paths='/etc/ssh/sshd_config /etc/ssh/ssh_host_ed25519_key.pub /etc/pam.d/sshd /etc/shadow
		/etc/subuid /etc/agentjail.conf /var/lib/agentjail /var/log/agentjail'
	local look="for path in ${paths//$'\n'/}; do test -e \$path && echo \$path; done | wc -l"
	prints 8 as alice "$look"
	prints 0 as bot "$look"
}

@test "another agent's workspace and temporary files are not there" {
	as peer 'echo dummy | tee secret /tmp/secret /dev/shm/secret'
	local look="cat /home/peer/secret $WORK/peer/secret /tmp/secret /dev/shm/secret 2>/dev/null | wc -l"
	prints 3 as peer "$look"
	prints 0 as bot "$look"
}

@test "the host's system directories cannot be changed, and temporary files never reach the host" {
	local writable=''
	! all_are_root || writable='/ /etc /usr /usr/bin /opt /var /home'
	prints "$writable" as bot 'echo $(for dir in / /etc /usr /usr/bin /opt /var /home /dev /proc /sys/fs/cgroup; do
		touch $dir/planted 2>/dev/null && echo $dir; done)'
	as bot 'touch ~/planted /tmp/planted /var/tmp/planted /dev/shm/planted'
	prints '' find / /etc /usr /usr/bin /opt /var /home /tmp /var/tmp /dev/shm -maxdepth 1 -name planted
}

@test "/dev has only the harmless devices, and none of the host's terminals" {
	prints 'fd full null ptmx pts random shm stderr stdin stdout tty urandom zero' as bot 'echo $(ls /dev)'
	local look='ls /dev/pts | grep -c "[0-9]"'
	(as alice -tt -- 'touch has-terminal; read -r line' < <(until [ -e "$BATS_TEST_TMPDIR/done" ]; do sleep 0.1; done; echo) >/dev/null 3>&-) 3>&- &
	afterwards touch "$BATS_TEST_TMPDIR/done"
	eventually test -e /home/alice/has-terminal
	prints 1 as alice "$look"
	prints 0 as bot "$look || :"
	fails 'mknod: ' as bot 'mknod /tmp/null c 1 3'
	as bot 'mknod /tmp/fifo p'
}

@test "the kernel's own files in /proc and /sys are masked or read-only" {
	local look='cat /proc/cmdline /proc/kallsyms /proc/interrupts /proc/zoneinfo /proc/diskstats 2>/dev/null | head -c 9 | wc -c
		ls -d /sys/block /sys/bus /sys/firmware /sys/module 2>/dev/null | wc -l'
	prints $'9\n4' as alice "$look"
	prints $'0\n0' as bot "$look"
	prints $'ro\nro' as bot 'for path in /proc/sys /sys/fs/cgroup; do findmnt -no VFS-OPTIONS $path | cut -d, -f1; done'
}

@test "the host's name, ids, uptime and accounts do not show" {
	local look='uname -n; cat /etc/hostname /etc/hosts /etc/machine-id /proc/sys/kernel/random/boot_id /etc/passwd /etc/group'
	local outside inside fact
	outside=$(as alice "$look")
	inside=$(as bot "$look")
	for fact in "$(uname -n)" "$(cat /etc/machine-id)" "$(cat /proc/sys/kernel/random/boot_id)" alice peer; do
		contains "$fact" "$outside"
		lacks "$fact" "$inside"
	done
	local before=$SECONDS uptime
	uptime=$(once subject 'cut -d. -f1 /proc/uptime')
	between 0 $((SECONDS - before + 2)) "$uptime"
	between $((uptime + 3)) 999999999 "$(as alice 'cut -d. -f1 /proc/uptime')"
}

@test "scratch bounds /tmp and /dev/shm together, in bytes and in inodes" {
	local fill='head -c 5M /dev/zero >/tmp/fill && head -c 5M /dev/zero >/dev/shm/fill'
	local clear='rm -rf /tmp/fill /dev/shm/fill'
	local many='mkdir /tmp/fill && cd /tmp/fill && seq 2100 | xargs touch'
	as bot "$fill && $clear && $many && $clear"
	policy 'scratch = 8M'
	fails 'No space left' as subject "$fill"
	fails 'limit reached: scratch = 8M' as subject 'echo more >>/tmp/more; head -c 1M /dev/zero >>/tmp/more'
	fails 'No space left' as subject "$clear; $many"
}

@test "a setuid program gives nothing" {
	make_share
	cp /usr/bin/id "$SHARE"
	chmod 4755 "$SHARE/id"
	prints 0 as alice "$SHARE/id -u"
	policy "read = $SHARE"
	prints "$(as subject id -u)" as subject "$SHARE/id -u"
	! all_are_root || prints 33 as subject "setpriv --reuid 33 $SHARE/id -u"
}

@test "planted start-up files and keys do nothing outside the jail" {
	local plant marker=/tmp/escaped
	new_key stranger
	plant="mkdir -p .ssh; echo 'touch $marker' >.ssh/rc; echo '$(cat "$BATS_TEST_TMPDIR/stranger.pub")' >>.ssh/authorized_keys"

	preserve /home/alice/.ssh/authorized_keys
	afterwards rm -f $marker /home/alice/.ssh/rc
	as alice "$plant"
	with_key stranger alice true
	rm $marker

	afterwards rm -rf "$WORK"/peer/.{ssh,pam_environment,bashrc}
	as peer "$plant; echo 'touch $marker' >.bashrc; echo PLANTED=yes | tee .pam_environment >.ssh/environment"
	fails 'Permission denied' with_key stranger peer true
	prints unset once peer 'echo ${PLANTED-unset}'
	[ ! -e $marker ]
}

@test "links and FIFOs planted in the workspace neither lead out nor hang a login" {
	make_share
	echo dummy >"$SHARE/file"
	afterwards rm -f "$WORK"/subject/{out,pipe,.ssh,.hushlogin,.pam_environment}
	if all_nest; then policy; else policy 'hide = /home/subject/pipe/file'; fi
	as subject "ln -s $SHARE out; mkfifo pipe .ssh .hushlogin .pam_environment"
	prints dummy cat "$WORK/subject/out/file"
	fails 'No such file' once subject 'cat out/file'
	echo 'hide = /home/subject/out/file' >>"$POLICY"
	if all_nest; then refused 'could not be kept hidden'; else refused 'passes through a symbolic link'; fi
	prints "$SHARE/file" find "$SHARE" -mindepth 1
	prints dummy cat "$SHARE/file"
}
