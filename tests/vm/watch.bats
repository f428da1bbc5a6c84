# BPF LSM, which is loaded only in a guest, and the rest of watching and undoing under the MAC policy.
load mac

since() {
	agentjail log subject --jail "$(jails_of subject)" --kind "$1" --json | jq -r "$2"
}

@test "watch reports each exec with its arguments, sensitive opens and attempts at privilege, and no environment" {
	policy 'watch = yes' 'profile = debug' 'env = PASSWORD=hunter2'
	as subject 'mkdir -p .ssh && echo >.ssh/key && sh -c "cat .ssh/key; /bin/echo \"a b\" \"\$(printf \"\\033\")\""; echo >>.profile; cat .profile
		su --help; cp /usr/bin/true /tmp/true; chmod u+s /tmp/true; sleep 5 & probe calls ptrace,0x4206,$!,0,0' >/dev/null
	says '["'"$(realpath /bin/echo)"'",["/bin/echo","a b","\\x1b"]]' since exec '[.path, .arguments] | tojson'
	prints $'write /home/subject/.ssh/key\nread /home/subject/.ssh/key\nwrite /home/subject/.profile' since sensitive '"\(.act) \(.path)"'
	prints $'set_id_program /usr/bin/su\nset_id_mode chmod\nptrace probe' since privilege '"\(.act) \(.path // .process)"'
	omits hunter2 since exec .arguments
	omits jailsh since exec .path
	prints '' denials
}

@test "watch refuses programs in anonymous memory and hidden paths by itself, and touches nobody else" {
	make_share
	local memory='python3 -c "import os; fd = os.memfd_create(\"x\"); os.write(fd, open(\"/usr/bin/true\", \"rb\").read()); os.execve(fd, [\"x\"], {})"'
	local name='/memfd:x'
	# AppArmor refuses a memfd by itself, which would leave nothing to compare with.
	if [ "$(mac)" = AppArmor ]; then
		memory='cp /bin/sh /dev/shm/x && { rm /dev/shm/x && /proc/self/fd/5 -c true; } 5</dev/shm/x' name=/dev/shm/x
	fi
	local -a common=("read = $SHARE" "hide = $SHARE/later")
	policy "${common[@]}"
	connect subject
	as subject "$memory"
	policy "${common[@]}" 'watch = yes'
	connect subject
	# While the coverer stands still, no mask comes, and an open that reached it would wait.
	pkill -STOP -P "$(jails_of subject monitor)" -x agentjail-cover
	mkdir "$SHARE"/later && echo text | tee "$SHARE"/later/file "$SHARE"/later-not >/dev/null
	fails 'Operation not permitted' as subject cat "$SHARE"/later/file
	pkill -CONT -P "$(jails_of subject monitor)" -x agentjail-cover
	fails 'a program must be a file with a name' as subject "$memory"
	prints text as subject cat "$SHARE"/later-not
	prints $'open /srv/share/later/file\nanonymous_exec '"$name (deleted)" since blocked '"\(.act) \(.path)"'
	prints 'blocked 1 in 1m log' last_event alert .rule
	prints text as alice "$memory && cat $SHARE/later/file"
	as bot "$memory"
	prints '' agentjail log bot --kind blocked,sensitive,privilege
}

@test "an alert on what watch sees freezes the account, and becoming another user is seen" {
	policy 'watch = yes' 'user = root' 'capabilities = setuid' 'alert = privilege 1 in 1m freeze'
	afterwards agentjail thaw subject
	as subject probe calls setuid,33 >/dev/null 2>&1 &
	eventually prints true jails_of subject frozen
	prints 'set_uid probe' since privilege '"\(.act) \(.process)"'
	refused 'has a frozen jail'
}

@test "the journal has the same events with fields, and takes them when the file cannot" {
	afterwards mv -T "$AUDIT.saved" "$AUDIT"
	afterwards rmdir "$AUDIT"
	mv "$AUDIT" "$AUDIT.saved"
	mkdir "$AUDIT"
	policy
	once subject $'echo journal # \n'
	eventually prints 'echo journal # \n' sh -c 'journalctl -o json AGENTJAIL_ACCOUNT=subject AGENTJAIL_EVENT=command | jq -rs last.AGENTJAIL_COMMAND'
	fails 'open the audit log' agentjail doctor
}

@test "state, recordings, max_output and usage work under the MAC policy" {
	policy 'state = memory' 'record = yes' 'max_output = 1K'
	once subject 'mkdir memory && echo first >memory/note && chmod 0 memory/note'
	eventually says 'added   memory/note' agentjail history subject
	once subject -tt -- 'rm -f memory/note; echo recorded' </dev/null
	says recorded cat "$(last_event command .recording)"
	eventually says 'deleted memory/note' agentjail history subject
	agentjail rollback subject HEAD~1
	prints first as subject 'chmod 600 memory/note; echo >>memory/note; head -n 1 memory/note'
	fails 'max_output = 1K' as subject head -c 2K /dev/zero
	prints true jails_of subject 'usage | .memory > 0 and .tasks > 0 and .cpu_us > 0 and .read >= 0'
	disconnect subject
	agentjail reset subject
	prints 'first' once subject 'echo >>memory/note; head -n 1 memory/note'
	prints '' last_event snapshot_failed '.reason // ""'
	prints '' denials
}
