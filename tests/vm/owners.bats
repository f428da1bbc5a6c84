# Owners with systemd, the controllers, the MAC policy and the host's own sudo. tests/ssh has the details.
load mac
load ../ssh/owners

@test "an owner does it all with no root, and the MAC policy refuses none of it" {
	make_share
	echo text >"$SHARE"/file
	owners 'profile = team' "may_give = write:$SHARE" '[profile team]' 'may_request = net:web.test:25 ask' 'state = notes'
	afterwards agentjail remove --purge mine
	says 'Added mine' once alice agentjail add mine --key agent.pub
	connect mine
	afterwards disconnect mine
	prints mine by alice run --as mine -- id -un
	fails 'waits for' as mine 'cat </dev/tcp/web.test/25'
	fails 'is waiting' by bob approve "$(last_event request .id)"
	by alice approve "$(last_event request .id)"
	says hello as mine 'cat </dev/tcp/web.test/25'
	by alice grant mine "write:$SHARE" --for 20s
	prints text as mine "touch $SHARE/new; cat $SHARE/file"
	scp -q "$KEY" mine@host:sent
	says '+one' eval "as mine 'echo one >notes' && by alice history mine now"
	eventually fails 'No such file' as mine cat "$SHARE"/file
	local shown
	shown=$(by alice report mine)
	for part in "$SHARE/new" 'upload sent' touch web.test:25; do contains "$part" "$shown"; done
	by alice freeze mine
	by alice thaw mine
	gpasswd -d alice devs
	afterwards usermod -aG devs alice
	fails 'has ended this jail' as mine 'while sleep 0.5; do :; done'
	prints '' denials
}

@test "her agents together stop at owner_tasks, and a jail that she starts is not in her cgroup" {
	owners '[defaults]' 'owner_tasks = 40' 'owner_memory = 200M'
	own one
	own two
	own his bob
	afterwards agentjail kill --all
	preserve "$PER_CONNECTION"
	rm "$PER_CONNECTION"
	once alice "agentjail run --as one -- sh -c 'for n in \$(seq 25); do sleep 300 >/dev/null 2>&1 </dev/null & done'"
	contains system.slice/agentjail-owner "$(cat "/proc/$(jails_of one monitor)/cgroup")"
	prints $((200 << 20)) cat '/sys/fs/cgroup/agentjail.slice/agentjail-:alice.slice/memory.max'
	fails 'limit reached: owner_tasks = 40' once two "sh -c 'for n in \$(seq 25); do sleep 300 >/dev/null 2>&1 </dev/null & done'"
	once his "sh -c 'for n in \$(seq 25); do sleep 1 & done; wait'"
	prints '' denials
}

@test "she lends a project, and takes the agent's change" {
	owners
	own mine
	afterwards rm -rf /home/alice/app /home/alice/.local
	once alice 'git init -q app && echo one >app/file && agentjail project add mine app'
	once mine 'echo two >>app/file'
	says +two once alice 'cd app && agentjail project diff mine && agentjail project apply mine'
	prints $'one\ntwo' cat /home/alice/app/file
	prints '' denials
}
