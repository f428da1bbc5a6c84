# In a guest that has never had agentjail: the deb alone, from install to purge. The tests follow
# on from each other.
load ../ssh/helpers

DEB=$(echo /src/build/deb/agentjail_*.deb)

setup_file() {
	/src/tests/lab/people.sh
	cp -a /etc/pam.d /etc/ssh "$BATS_FILE_TMPDIR"
}

agents_are_denied() {
	serve 4120 host
	fails 'Permission denied' once bot true
	fails 'Permission denied' once bot -W localhost:4120
	prints host once alice -W localhost:4120
	diff -r "$BATS_FILE_TMPDIR/pam.d" /etc/pam.d
}

@test "installing changes neither PAM nor sshd, and starts nothing" {
	dpkg -i "$DEB"
	diff -r "$BATS_FILE_TMPDIR/pam.d" /etc/pam.d
	diff -r "$BATS_FILE_TMPDIR/ssh" /etc/ssh
	exits 2 getent group agentjail-agents
	exits 1 pgrep agentjail
	prints 700 stat -c %a /run/agentjail
	prints hello once alice echo hello
}

@test "after setup, an agent works in a jail with every layer" {
	agentjail setup
	agentjail add bot --key "$KEY"
	printf '%s\n' '[account bot]' 'scope = account' 'state = work' >>/etc/agentjail.conf
	prints agentjail as bot 'echo kept >work; uname -n'
	says "$(mac)" as bot agentjail status
	agentjail doctor
	agentjail verify bot
}

@test "an upgrade keeps a live jail, its processes and the configuration" {
	local jail newer=$BATS_TEST_TMPDIR/newer inode
	as bot 'echo mark >/tmp/mark; setsid sleep 3006 >/dev/null 2>&1 &'
	jail=$(jails_of bot)
	inode=$(stat -c %i /usr/bin/jailsh)
	dpkg-deb -R "$DEB" "$newer"
	sed -i 's/^Version: .*/&+later/' "$newer/DEBIAN/control"
	dpkg-deb -Znone -b "$newer"
	dpkg -i "$newer.deb"

	[ "$(stat -c %i /usr/bin/jailsh)" != "$inode" ]
	prints mark as bot cat /tmp/mark
	prints mark once bot cat /tmp/mark
	equal "$jail" "$(jails_of bot)"
	pgrep -f '^sleep 3006'
	agentjail doctor
}

@test "our PAM lines come back when a package replaces sshd's file" {
	cp "$BATS_FILE_TMPDIR/pam.d/sshd" /etc/pam.d
	fails 'agentjail setup' agentjail doctor
	dpkg-trigger --no-await /etc/pam.d/sshd
	dpkg --triggers-only --pending
	prints agentjail once bot uname -n
}

@test "removing ends jails, denies agents and their forwards, and locks no person out" {
	dpkg --remove agentjail
	eventually exits 1 pgrep -f '^sleep 3006'
	test ! -e /usr/bin/jailsh
	omits agentjail sh -c 'cat /sys/kernel/security/apparmor/profiles || semodule -l'
	agents_are_denied
}

@test "purging keeps them denied, and keeps workspaces and the log" {
	dpkg --purge agentjail
	test ! -e /etc/agentjail.conf
	systemctl restart ssh
	agents_are_denied
	prints kept cat "$WORK/bot/work"
	grep -q '"login"' "$AUDIT"
}

@test "installing again lets nobody in before setup, and then the workspace is there" {
	dpkg -i "$DEB"
	agents_are_denied
	agentjail setup
	prints kept once bot cat work
	says work agentjail history bot
}
