# Day to day: keys, disabling, editing, adopting.
load helpers

@test "key add, list and remove" {
	local pub=$BATS_TEST_TMPDIR/laptop.pub print
	add_agent new
	new_key laptop
	print=$(ssh-keygen -lf "$pub" | cut -d' ' -f2)
	prints "Added $print" agentjail key add new - <<<"command=\"echo AAAA \\\" x\" $(cat "$pub")"
	fails '"no-prot-forwarding" is not an option' agentjail key add new - <<<"no-pty,no-prot-forwarding $(cat "$pub")"
	fails 'is there with other options' agentjail key add new "$pub"
	says 'was there already' agentjail key add new --key "$KEY"
	equal "test,laptop,$print" "$(agentjail key list --json new | jq -r '[.[].comment, .[1].fingerprint] | join(",")')"
	connect new
	says 'ended 0 jails' agentjail key remove new "$print"
	as new true
	fails 'there is no key' agentjail key remove new laptop
	says 'ended 1 jail' agentjail key remove new "$KEY"
	eventually exits 1 pgrep -u new
	fails 'Permission denied' once new true
	prints '' agentjail key list new
	fails 'there is no agent alice' agentjail key add alice "$KEY"
}

@test "disable ends jails and refuses logins until enable" {
	afterwards agentjail enable peer
	as peer 'echo kept >file'
	prints 'Disabled peer' agentjail disable peer
	has_no_jail peer
	refused 'run: agentjail enable peer' peer
	fails 'is disabled' agentjail run --as peer -- true
	says 'peer: disabled' agentjail doctor
	agentjail enable peer
	prints kept once peer cat file
}

@test "edit replaces the file only if the whole configuration is then valid" {
	preserve /etc/agentjail.conf
	preserve /etc/agentjail.conf.d/new.conf
	local before said
	before=$(cat /etc/agentjail.conf)
	said=$(VISUAL='sed -i -e 1imemroy=1G' agentjail edit 2>&1 </dev/null) || true
	contains 'agentjail.conf:1: "memroy"' "$said"
	equal "$before" "$(cat /etc/agentjail.conf)"
	prints memroy=1G head -n 1 "$(grep -o '/var/lib/agentjail/draft[^:]*' <<<"$said")"

	printf '[profile mine]\nopen_files = 99\n' >"$BATS_TEST_TMPDIR/text"
	says 'Changed /etc/agentjail.conf.d/new.conf' env EDITOR="cp $BATS_TEST_TMPDIR/text" agentjail edit new.conf
	policy 'profile = mine'
	prints 99 as subject ulimit -n
	fails 'there is no [profile mine]' env EDITOR='truncate -s 0' agentjail edit new.conf </dev/null
	fails 'the editor failed' env EDITOR=false agentjail edit
	says 'No change' env EDITOR=true agentjail edit
	exits 2 agentjail edit /etc/passwd
}

@test "edit does not overwrite a change that was made meanwhile" {
	preserve /etc/agentjail.conf
	printf '#!/bin/sh\necho "# theirs" >>/etc/agentjail.conf; echo "# ours" >>"$1"\n' >"$BATS_TEST_TMPDIR/editor"
	fails 'changed it meanwhile' env EDITOR="sh $BATS_TEST_TMPDIR/editor" agentjail edit
	prints '# theirs' tail -n 1 /etc/agentjail.conf
}

@test "edit mends one of two broken files" {
	local mistake
	preserve /etc/agentjail.conf.d/a.conf
	preserve /etc/agentjail.conf.d/b.conf
	for mistake in 'read = /absent' 'memroy = 1G'; do
		printf '[account bot]\n%s\n' "$mistake" >/etc/agentjail.conf.d/a.conf
		printf '[account peer]\n%s\n' "$mistake" >/etc/agentjail.conf.d/b.conf
		EDITOR='sed -i 2d' agentjail edit a.conf
		EDITOR='sed -i 2d' agentjail edit b.conf
		agentjail check
	done
}

make_person() {
	afterwards agentjail remove --purge "$1"
	useradd -m -s /bin/bash -p '*' "$@"
	su "$1" -c "cd && echo precious >file && mkdir -m 700 .ssh && echo '$(cat "$KEY")' >.ssh/authorized_keys"
}

@test "adopt keeps an account's files, and ends its processes, jobs and own keys" {
	make_person old
	new_key other
	prints "$(uname -n)" once old 'uname -n; setsid sleep 310 >/dev/null 2>&1 &'
	mkdir -p /var/spool/cron/crontabs
	echo '0 0 31 2 * true' >/var/spool/cron/crontabs/old
	agentjail add old --adopt --key "$BATS_TEST_TMPDIR/other.pub"
	eventually exits 1 pgrep -u old
	prints '0 0 31 2 * true' cat /var/lib/agentjail/adopted/old/old
	fails 'Permission denied' once old true
	prints $'agentjail\nprecious' once old -i "$BATS_TEST_TMPDIR/other" -- 'uname -n; cat file'
	says 'old: found no way around' agentjail doctor
	fails 'is an agent already' agentjail add old --adopt
}

@test "adopt copies a home from another filesystem, and keeps the original" {
	afterwards umount /srv
	mount -t tmpfs -o mode=755 none /srv
	make_person old -d /srv/old
	mount --bind /srv/old /srv/old
	fails 'is a mount point' agentjail add old --adopt --key "$KEY"
	umount /srv/old
	says 'delete /srv/old.adopted' agentjail add old --adopt --key "$KEY"
	prints precious once old cat file
	prints precious cat /srv/old.adopted/file
}

@test "adopt refuses root, system accounts, administrators and shared homes" {
	local before
	afterwards groupdel sudo
	afterwards userdel admin1
	afterwards userdel lodger
	groupadd sudo
	useradd -G sudo admin1
	useradd -M -d /home/alice lodger
	before=$(cat /etc/passwd /etc/group)
	fails 'is a system account' agentjail add root --adopt
	fails 'is a system account' agentjail add sshd --adopt
	fails 'is a system account' agentjail add nobody --adopt
	fails 'is an administrator' agentjail add admin1 --adopt
	fails 'shares its uid or its home with lodger' agentjail add alice --adopt
	fails 'is not a directory that lodger owns' agentjail add lodger --adopt
	fails 'there is no account' agentjail add absent --adopt
	equal "$before" "$(cat /etc/passwd /etc/group)"
}

@test "a key that is removed while its login is under way does not get in, until it is added again" {
	add_agent new
	chpasswd <<<new:dummy
	reconfigure_sshd sed -i '1i AuthenticationMethods publickey,password' /etc/ssh/sshd_config
	prints ran with_password dummy new publickey,password echo ran
	# The client answers the second question by running this.
	exits 255 with_password "dummy; agentjail key remove new $KEY >/dev/null" new publickey,password echo ran
	contains 'has just been removed' "$(last_event refusal .reason)"
	agentjail key add new "$KEY"
	prints ran with_password dummy new publickey,password echo ran
}

@test "remove --purge deletes an agent's recordings" {
	agentjail add new --key "$KEY"
	policy '[account new]' 'record = yes'
	once new -qtt -- true
	test -e "$(last_event command .recording)"
	agentjail remove --purge new
	test ! -e /var/log/agentjail/recordings/new
}

@test "verify has a jail of its own, also beside a shared one at max_jails" {
	policy 'scope = account' 'max_jails = 1'
	connect subject
	agentjail verify subject
	prints 'verify false' last_event login '"\(.source) \(.joined)"'
	agentjail run --as subject -- true
	prints true last_event login .joined
}

@test "verify gives up on a shell that floods it" {
	afterwards rm /opt/flood
	printf '%s\n' '#!/bin/sh' 'echo [; exec yes 1,' >/opt/flood
	chmod 755 /opt/flood
	policy 'shell = /opt/flood'
	fails 'the probe gave no answer' agentjail verify subject
}
