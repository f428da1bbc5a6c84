# What a tool that manages many hosts needs: to try a policy first, and to say which keys there are.
load helpers

DROP_IN=/etc/agentjail.conf.d/new.conf

fingerprint() {
	ssh-keygen -l -f "$BATS_TEST_TMPDIR/$1.pub" | cut -d' ' -f2
}

@test "check --as tries a file with the host's others and against the host, and changes nothing" {
	local file=$BATS_TEST_TMPDIR/draft
	policy '[profile ours]' 'tasks = 99'
	printf '%s\n' '[account bot]' 'profile = ours' >"$file"
	chown alice "$file"
	fails ours agentjail check "$file"
	says 'is valid' agentjail check --as $DROP_IN "$file"
	fails "$POLICY:2: " agentjail check --as "$POLICY" "$file"

	printf '%s\n' '[account bot]' 'read = /srv/absent' >"$file"
	says 'is valid' agentjail check "$file"
	fails "$DROP_IN:2: " agentjail check --as $DROP_IN "$file"
	fails '/etc/agentjail.conf:2: ' agentjail check --as /etc/agentjail.conf "$file"
	printf '[defaults]\n\0memory = none\n' >"$file"
	fails "$DROP_IN:2: " agentjail check --as $DROP_IN "$file"

	test ! -e $DROP_IN
	prints '' find /var/lib/agentjail -maxdepth 1 -name 'draft-*'
}

@test "check --as also tries the file for agents that are yet to be added" {
	local file=$BATS_TEST_TMPDIR/draft
	printf '%s\n' '[account coming]' "read = $SHARE" >"$file"
	says 'is valid' agentjail check --as $DROP_IN "$file" bot other
	fails "$DROP_IN:2: " agentjail check --as $DROP_IN "$file" bot other coming
	make_share
	says 'is valid' agentjail check --as $DROP_IN "$file" bot other coming
	exits 2 getent passwd coming
	exits 2 agentjail check --as $DROP_IN "$file" ../coming
	exits 2 agentjail check "$file" coming
}

@test "check --as takes no place that would not be read" {
	local place
	says 'is valid' agentjail check --as $DROP_IN /dev/null
	for place in new.conf /etc/agentjail.conf.d/{new.cfg,.new.conf,below/new.conf} /etc/other.conf; do
		exits 2 agentjail check --as "$place" /dev/null
	done
	exits 2 agentjail check --as $DROP_IN
	fails 'needs root' as alice agentjail check --as $DROP_IN /dev/null
	afterwards mv /etc/aside /etc/agentjail.conf.d
	mv /etc/agentjail.conf.d /etc/aside
	fails 'agentjail setup' agentjail check --as $DROP_IN /dev/null
}

@test "key set leaves just the given keys, and ends the jails of those that go" {
	cd "$BATS_TEST_TMPDIR"
	new_key stays && new_key goes && new_key comes
	afterwards agentjail remove --purge new
	agentjail add new --key none
	fails 'Permission denied' with_key stays new true

	says "Added $(fingerprint goes)" agentjail key set new <(cat stays.pub goes.pub)
	prints 'Nothing to change' agentjail key set new <(cat stays.pub goes.pub)
	with_key stays new 'touch stays; until rm done 2>/dev/null; do sleep 0.1; done' &
	local stays=$!
	with_key goes new 'touch goes; sleep 60' &
	local goes=$!
	eventually test -e "$WORK"/new/stays -a -e "$WORK"/new/goes

	says "Removed $(fingerprint goes), and ended 1 jail" agentjail key set new <(cat stays.pub comes.pub)
	exits 255 wait $goes
	fails 'Permission denied' with_key goes new true
	with_key comes new touch 'done'
	wait $stays

	agentjail key set new none
	fails 'Permission denied' with_key stays new true
}

@test "key set takes new options as a new key, and a new comment as the same" {
	add_agent new
	connect new
	omits Removed agentjail key set new - <<<"$(cut -d' ' -f1,2 "$KEY") renamed"
	says renamed agentjail key list new
	as new true
	says 'ended 1 jail' agentjail key set new - <<<"command=\"echo forced\" $(cat "$KEY")"
	prints forced once new true
}

@test "key set keeps the keys when the file is empty, damaged or at odds with itself" {
	fails 'holds no key' agentjail key set bot /dev/null
	fails 'is not an OpenSSH public key' agentjail key set bot <(cat "$KEY" && echo ssh-ed25519 AAAA)
	fails 'given twice' agentjail key set bot <(cat "$KEY" && echo "restrict $(cat "$KEY")")
	cmp "$KEY" /var/lib/agentjail/home/bot/.ssh/authorized_keys
}

@test "metrics say when they were taken, and whether the configuration can be read" {
	local before=$EPOCHSECONDS taken
	taken=$(agentjail metrics | sed -n 's/^agentjail_metrics_timestamp_seconds //p')
	between "$before" "$EPOCHSECONDS" "$taken"
	says 'agentjail_config_readable 1' agentjail metrics
	policy 'tasks = many'
	says 'agentjail_config_readable 0' agentjail metrics
}
