load helpers

host_files() {
	find /etc/pam.d /etc/ssh -type f -exec cksum {} + | sort
}

undo() {
	afterwards agentjail setup
	agentjail setup --undo
}

@test "setup is idempotent" {
	local before
	before=$(host_files)
	says 'Nothing to change' agentjail setup
	equal "$before" "$(host_files)"
}

@test "setup changes none of sshd's settings for people" {
	local with
	with=$(sshd -T -C user=alice)
	reconfigure_sshd rm "$SSHD_DROP_IN"
	prints "$with" sshd -T -C user=alice
}

@test "undo ends jails, denies agents and their forwards, and restores the PAM stack" {
	as bot 'echo kept >work'
	undo
	has_no_jail bot
	serve 4111 host
	fails 'Permission denied' once bot true
	fails 'Permission denied' once bot -W localhost:4111
	fails 'not set up' agentjail run --as bot -- true
	prints host once alice -W localhost:4111
	exits 1 grep -ri agentjail /etc/pam.d
	agentjail setup --undo
	agentjail setup
	prints kept once bot cat work
}

@test "setup and undo work while sshd is not running" {
	/src/tests/lab/sshd.sh stop
	rm -r /run/sshd
	undo
	says 'no running sshd' agentjail setup
	/src/tests/lab/sshd.sh start
	prints agentjail once bot uname -n
}

@test "setup puts every file back when sshd rejects the result" {
	local before
	undo
	preserve /etc/ssh/sshd_config
	echo 'NoSuchOption yes' >>/etc/ssh/sshd_config
	before=$(host_files)
	fails 'NoSuchOption' agentjail setup
	equal "$before" "$(host_files)"
	fails 'Permission denied' once bot true
}

@test "setup refuses an sshd without PAM, and changes nothing" {
	local before
	undo
	preserve /etc/ssh/sshd_config
	sed -i 's/^UsePAM yes/UsePAM no/' /etc/ssh/sshd_config
	before=$(host_files)
	fails 'set "UsePAM yes"' agentjail setup
	equal "$before" "$(host_files)"
}

@test "setup adds an Include to an sshd_config that has none" {
	reconfigure_sshd sed -i /^Include/d /etc/ssh/sshd_config
	says 'Changed /etc/ssh/sshd_config' agentjail setup
	says 'permituserrc no' sh -c 'sshd -T -C user=bot | tr A-Z a-z'
	says 'permituserrc yes' sh -c 'sshd -T -C user=alice | tr A-Z a-z'
}

@test "setup mends a stack in which another line has come first" {
	preserve /etc/pam.d/sshd
	sed -i '1i auth sufficient pam_permit.so' /etc/pam.d/sshd
	says 'Changed /etc/pam.d/sshd' agentjail setup
	once bot true
	grep -qx 'auth sufficient pam_permit.so' /etc/pam.d/sshd
}

@test "a password login is jailed too, through either of sshd's methods" {
	local method
	reconfigure_sshd sed -i 's/^KbdInteractiveAuthentication no/KbdInteractiveAuthentication yes/' /etc/ssh/sshd_config
	afterwards usermod -p '*' peer
	chpasswd <<<peer:dummy
	for method in password keyboard-interactive; do
		prints agentjail with_password dummy peer $method uname -n
		fails 'Permission denied' with_password wrong peer $method true
	done
}

@test "undo reaches an sshd that has no pid file" {
	afterwards /src/tests/lab/sshd.sh start
	afterwards eventually exits 1 pgrep -f '^sshd: .*listener'
	afterwards pkill -f '^sshd: .*listener'
	afterwards agentjail setup
	/src/tests/lab/sshd.sh stop
	"$(command -v sshd)" -o PidFile=none 3>&- 4>&-
	eventually once bot true
	says 'Reloaded sshd' agentjail setup --undo
	eventually once alice true
	chmod 755 /var/lib/agentjail/home
	fails 'Permission denied' once bot true
}

@test "setup reads the keywords of sshd -T in any case" {
	local real
	real=$(command -v sshd)
	cp "$real" "$BATS_TEST_TMPDIR/real"
	printf '%s\n' '#!/bin/sh' "$BATS_TEST_TMPDIR/real \"\$@\" | grep -vi ^pamservicename; echo PAMServiceName other" >"$BATS_TEST_TMPDIR/sshd"
	chmod 755 "$BATS_TEST_TMPDIR/sshd"
	afterwards umount -l "$real"
	mount --bind "$BATS_TEST_TMPDIR/sshd" "$real"
	fails 'sshd uses the PAM service other' agentjail setup
}

@test "setup refuses to pass over a scheduler whose PAM file is the vendor's" {
	afterwards umount /usr/lib/pam.d
	mount -t tmpfs none /usr/lib/pam.d || skip 'this host has no /usr/lib/pam.d'
	preserve /etc/pam.d/crond
	echo 'account required pam_unix.so' >/usr/lib/pam.d/crond
	fails 'run: cp /usr/lib/pam.d/crond /etc/pam.d' agentjail setup
	cp /usr/lib/pam.d/crond /etc/pam.d
	says 'Changed /etc/pam.d/crond' agentjail setup
}
