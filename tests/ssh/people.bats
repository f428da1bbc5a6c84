# People are never locked out, and the host's own gates hold for agents.
load helpers

# add_session LINE: at the end of sshd's stack.
add_session() {
	preserve /etc/pam.d/sshd
	echo "session $1" >>/etc/pam.d/sshd
}

@test "setup keeps the rules that a stack takes from other" {
	local type
	afterwards agentjail setup
	preserve /etc/pam.d/sshd
	agentjail setup --undo
	cp /etc/pam.d/sshd "$BATS_TEST_TMPDIR/whole"
	for type in auth account session; do
		grep -v "^$type\|common-$type" "$BATS_TEST_TMPDIR/whole" >/etc/pam.d/sshd
		once alice true
		agentjail setup
		prints hello once alice echo hello
		prints agentjail once bot uname -n
		agentjail doctor
	done
	sed -i '/include  other/d' /etc/pam.d/sshd
	fails 'run "agentjail setup"' agentjail doctor
}

@test "setup undoes itself if its lines would lock a person out" {
	local before
	preserve /usr/local/share/agentjail/pam/login
	echo 'account requisite pam_deny.so' >>/usr/local/share/agentjail/pam/login
	before=$(cat /etc/pam.d/sshd)
	fails 'would lock alice out' env SUDO_USER=alice agentjail setup
	prints "$before" cat /etc/pam.d/sshd
}

@test "refused agents do not shut their address, and wrong passwords still do" {
	sshd -T | grep -qi '^persourcepenalties' || skip 'this sshd has no penalties'
	policy 'memroy = 1G'
	# The lab exempts only 127.0.0.1.
	export FROM=127.0.0.2
	for _ in {1..20}; do fails 'login refused' once subject true; done
	once alice true
	for _ in {1..8}; do exits 255 with_password wrong alice password true; done
	exits 255 once alice true
}

@test "without our PAM lines, sshd itself refuses an agent's forward and sftp" {
	serve 4111 dummy
	reconfigure_sshd sed -i 's/^Subsystem.*/Subsystem sftp internal-sftp/' /etc/ssh/sshd_config
	preserve /etc/pam.d/sshd
	sed -i '/^# BEGIN agentjail/,/^# END agentjail/d' /etc/pam.d/sshd
	prints dummy once alice -W localhost:4111
	says passwd sftp -b - alice@host <<<'ls /etc/passwd'
	withholds dummy once peer -W localhost:4111
	exits 255 sftp -b - peer@host <<<'ls /etc/passwd'
}

@test "the host's session modules run for an agent, as soon as they are added" {
	add_session 'optional pam_umask.so umask=0005'
	prints 0005 once peer umask
	printf '%s\n' '#!/bin/sh' 'echo "$PAM_TYPE $PAM_USER $PAM_RHOST" >>/tmp/asked; [ -e /tmp/approved ]' >/usr/local/bin/gate
	chmod 755 /usr/local/bin/gate
	afterwards rm -f /usr/local/bin/gate /tmp/asked /tmp/approved /etc/pam.d/inner
	echo 'session required pam_exec.so quiet /usr/local/bin/gate' >/etc/pam.d/inner
	add_session 'substack inner'
	exits 255 once peer true
	says 'a session module of the host' last_event refusal .reason
	touch /tmp/approved
	prints in once peer echo in
	eventually says 'close_session peer 127.0.0.1' cat /tmp/asked
}

@test "a ForceCommand for everyone refuses an agent, and one that is meant for it runs" {
	reconfigure_sshd sh -c 'echo "ForceCommand = echo gate " >>/etc/ssh/sshd_config'
	prints gate once alice true
	fails "sshd's ForceCommand would run inside the jail" once peer true
	fails 'peer: sshd'"'"'s ForceCommand' agentjail doctor
	printf 'Match User peer\nForceCommand uname -n\nMatch Group agentjail-agents\nForceCommand none\n' >>/etc/ssh/sshd_config
	/src/tests/lab/sshd.sh reload
	prints agentjail once peer true
	prints in once subject echo in
	agentjail doctor
}

@test "add and doctor name the setting of sshd that keeps an agent out" {
	local setting
	preserve /etc/ssh/sshd_config
	cp /etc/ssh/sshd_config "$BATS_TEST_TMPDIR/plain"
	for setting in 'AllowGroups alice' 'AllowUsers alice' 'DenyUsers p*r' 'DenyGroups peer' 'AuthenticationMethods publickey,password'; do
		{ echo "$setting" && cat "$BATS_TEST_TMPDIR/plain"; } >/etc/ssh/sshd_config
		fails "${setting% *}" agentjail doctor
	done
	sed -i '1c AllowGroups alice' /etc/ssh/sshd_config
	afterwards agentjail remove --purge new
	says 'add agentjail-agents there' agentjail add new --key "$KEY"
	sed -i '1c AllowGroups alice agentjail-*' /etc/ssh/sshd_config
	agentjail doctor
}

@test "doctor tries pam_access from where the agent last came" {
	FROM=127.0.0.4 once peer true
	preserve /etc/pam.d/sshd
	preserve /etc/security/access.conf
	echo 'account required pam_access.so' >>/etc/pam.d/sshd
	printf '%s\n' '+:peer:127.0.0.4' '-:peer:ALL' >/etc/security/access.conf
	agentjail doctor
	echo '-:peer:ALL' >/etc/security/access.conf
	exits 255 once peer true
	fails 'pam_access (/etc/security/access.conf)' agentjail doctor
}

@test "doctor finds a share that cannot be mounted, by building the jail" {
	make_share
	afterwards umount "$SHARE"
	mount -t ramfs none "$SHARE"
	policy "read = $SHARE"
	agentjail doctor
	preserve /dev/fuse
	rm /dev/fuse
	fails 'needs /dev/fuse' agentjail doctor
}

@test "an agent's programs run where /var is noexec" {
	afterwards umount "$WORK"
	mount --bind -o noexec "$WORK" "$WORK"
	prints hello once peer 'cp /bin/echo . && ./echo hello'
}

@test "what watches the host for a jail takes none of root's inotify instances" {
	make_share
	policy "read = $SHARE"
	strace -f -qq -o "$BATS_TEST_TMPDIR/trace" -e trace=inotify_init1,setresuid agentjail run --as subject -- true
	prints other awk '/setresuid\(/ { uid[$1] = $3 + 0 } /inotify_init1\(/ { print uid[$1] ? "other" : "root" }' \
		"$BATS_TEST_TMPDIR/trace"
}

@test "a jail's inotify instances are not root's" {
	local most taken take='ulimit -n $(ulimit -Hn) && python3 -c "
import ctypes, sys
count, libc = 0, ctypes.CDLL(None)
while libc.inotify_init() >= 0: count += 1
print(count, flush=True)
sys.stdin.read()"'
	most=$(cat /proc/sys/fs/inotify/max_user_instances)
	((most < $(ulimit -Hn))) || skip 'this host allows more than one process can hold'
	coproc TAKER { once peer "$take"; }
	afterwards kill "$TAKER_PID"
	read -r -u "${TAKER[0]}" taken
	equal "$most" "$taken"
	python3 -c 'import ctypes; assert ctypes.CDLL(None).inotify_init() >= 0'
	prints "$most" once bot "$take" </dev/null
}
