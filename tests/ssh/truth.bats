# What check, edit, why, status and add say is what then happens.
load helpers

# A directory server with one group, contractors, of which subject is a member. It is up while /etc/directory-up exists.
start_directory() {
	afterwards /src/tests/lab/sshd.sh reload
	preserve /etc/nsswitch.conf
	preserve /etc/directory-up
	afterwards rm /usr/local/lib/libnss_mock.so.2
	cc -shared -fPIC -o /usr/local/lib/libnss_mock.so.2 /src/tests/ssh/nss_mock.c
	ldconfig -X
	sed -i 's/^group: files/& mock/' /etc/nsswitch.conf
	touch /etc/directory-up
	/src/tests/lab/sshd.sh reload
}

# added TEXT: it becomes all of the keys of peer.
added() {
	agentjail key set peer - <<<"$1"
}

@test "a typo refuses only those whom its section can affect" {
	policy 'memroy = 2G'
	refused memroy
	once peer true
	policy '[acount peer]' 'memory = 2G'
	refused acount peer
}

@test "a restricting group is not dropped while its directory server is down" {
	start_directory
	policy '[group contractors]' 'open_files = 99'
	prints 99 once subject ulimit -n
	rm /etc/directory-up
	refused 'the group contractors cannot be found'
	policy '[group contractors]' 'allow = example.org:443'
	once subject true
}

@test "sealed drops the ceilings of [defaults]" {
	make_share
	policy '[defaults]' "may_request = write:$SHARE auto"
	once subject agentjail request "write:$SHARE"
	policy 'profile = sealed' '[defaults]' "may_request = write:$SHARE auto"
	fails 'may_request does not cover it' once subject agentjail request "write:$SHARE"
}

@test "a request's answer does not tell whether a directory exists" {
	afterwards rmdir '/home/alice/x '
	mkdir '/home/alice/x '
	equal "$(as bot "agentjail request 'read:/home/alice/z /y'" 2>&1 | tr z x)" \
		"$(as bot "agentjail request 'read:/home/alice/x /y'" 2>&1 | tr z x)"
}

@test "a profile that edit chooses replaces that of add, and a line that would do nothing is refused" {
	add_agent chosen --profile strict
	preserve /etc/agentjail.conf
	says 'Removed /etc/agentjail.conf.d/account-chosen.conf' \
		env EDITOR='sed -i -e $a[account\x20chosen]\nprofile=debug' agentjail edit
	says 'profile debug' once chosen agentjail status
	policy 'tasks = 99'
	fails 'tasks = 88 does nothing' env EDITOR='sed -i -e $a[account\x20subject]\ntasks=88' agentjail edit </dev/null
	omits 88 cat /etc/agentjail.conf
}

@test "why, status and check know the account's rights on the host" {
	make_share
	chmod 755 "$SHARE"
	policy "write = $SHARE"
	fails 'keep subject out' agentjail why --as subject write "$SHARE/new"
	agentjail why --as subject read "$SHARE/new"
	says "no right to   $SHARE" as subject agentjail status
	says "subject may not write $SHARE" agentjail check
	setfacl -m u:subject:rwx "$SHARE"
	agentjail why --as subject write "$SHARE/new"
	says "$SHARE (shared with the host)" as subject agentjail status
	omits warn agentjail check
}

@test "check doubts a hidden path that is missing, unless it is in the workspace" {
	policy 'hide = /home/subject/.later'
	omits warn agentjail check
	policy 'hide = /home/alice/.evn'
	says '/home/alice/.evn does not exist yet' agentjail check
}

@test "check says once that many agents write one share" {
	local name
	make_share
	for name in a1 a2 a3; do add_agent $name; done
	policy "write = $SHARE"
	printf "[account %s]\nwrite = $SHARE\n" a1 a2 a3 bot peer >>"$POLICY"
	prints 1 sh -c 'agentjail check | grep -c crosstalk'
}

@test "keys as people paste them log in" {
	local a b
	afterwards agentjail key set peer "$KEY"
	new_key a
	new_key b
	a=$(cat "$BATS_TEST_TMPDIR/a.pub") b=$(cat "$BATS_TEST_TMPDIR/b.pub")
	for text in "$a $b" "$a$b" "\"$a\""$'\r\n'"'$b'" "${a/ /$'\xc2\xa0'}"$'\n'"from=\"127.0.0.0/8\",expiry-time=\"29991231\" $b"; do
		added "$text"
		with_key a peer true
		with_key b peer true
	done
}

@test "a key that could not log in is refused, with the reason" {
	local key
	key=$(cat "$KEY")
	fails 'double quotes' added "from=127.0.0.1 $key"
	fails 'is within a range' added "from=\"127.0.0.1/8\" $key"
	fails 'cannot read expiry-time' added "expiry-time=\"2999-01-01\" $key"
	fails 'has passed' added "expiry-time=\"20010101\" $key"
	fails 'not an option' added "no-restrict $key"
	fails 'a line of its own' added "$key restrict $key"
	preserve /etc/ssh/sshd_config
	sed -i '1i PubkeyAcceptedAlgorithms -ecdsa*\nRequiredRSASize 4096' /etc/ssh/sshd_config
	new_key curve ecdsa
	new_key short rsa
	fails PubkeyAcceptedAlgorithms agentjail add new --key "$BATS_TEST_TMPDIR/curve.pub"
	fails RequiredRSASize agentjail key add peer "$BATS_TEST_TMPDIR/short.pub"
	once peer true
}

@test "an alert that cannot freeze kills, and says so" {
	policy 'alert = denial 1 in 1m freeze'
	afterwards rm /run/agentjail/stopped
	rm -rf /run/agentjail/stopped
	connect subject
	touch /run/agentjail/stopped
	as subject probe calls kcmp || true
	eventually has_no_jail subject
	says 'kill make /run/agentjail/stopped/subject' last_event alert '"\(.action) \(.error)"'
}
