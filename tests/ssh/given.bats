# `agentjail grant`, and an owner's approvals.
load helpers
load owners

setup() {
	make_share
	echo text >"$SHARE"/file
	rm -f /run/agentjail/queues/*
	afterwards rm -f /var/lib/agentjail/given/subject
}

@test "a grant reaches a live jail and later ones, until it is revoked" {
	policy
	fails 'No such file' as subject cat "$SHARE"/file
	says 'until it is revoked' agentjail grant subject "read:$SHARE" --always --reason 'for the test'
	prints text as subject cat "$SHARE"/file
	prints text once subject cat "$SHARE"/file
	fails 'Read-only' as subject touch "$SHARE"/new
	says "always  read:$SHARE, by root" agentjail requests
	says /var/lib/agentjail/given/subject agentjail show subject
	prints "read:$SHARE root null" last_event grant '"\(.grant) \(.approver) \(.seconds)"'
	agentjail revoke "$(last_event grant .id | cut -c-8)"
	fails 'No such file' as subject cat "$SHARE"/file
	prints revoked last_event grant_end .reason
}

@test "a grant for a time ends by itself, with what uses it, also while the configuration is broken" {
	policy
	connect subject
	agentjail grant subject "write:$SHARE" --for 3s
	exits 255 as subject "cd $SHARE && touch made && exec sleep 100"
	[ -e "$SHARE"/made ]
	fails 'No such file' as subject cat "$SHARE"/file
	prints expired last_event grant_end .reason
	[ ! -e /var/lib/agentjail/given/subject ]

	agentjail grant subject "read:$SHARE" --for 3s
	echo 'typo = 1' >>"$POLICY"
	eventually has_no_jail subject
}

@test "a grant to read takes no right to write away, and one of a path that has gone refuses no login" {
	mkdir -m 777 "$SHARE"/{inner,going}
	policy "write = $SHARE/inner"
	agentjail grant subject "read:$SHARE/inner"
	agentjail grant subject "read:$SHARE/going"
	rmdir "$SHARE"/going
	once subject touch "$SHARE"/inner/new
	says lapsed agentjail requests
}

@test "what could not work is refused, and nothing is stored" {
	mkdir -m 700 "$SHARE"/closed
	ln -s /etc "$SHARE"/link
	policy "hide = $SHARE/file" 'deny = web.test'
	fails 'hide in the policy' agentjail grant subject "read:$SHARE/file"
	fails 'deny in the policy' agentjail grant subject net:web.test:443
	fails 'setfacl' agentjail grant subject "read:$SHARE/closed"
	fails 'symbolic link' agentjail grant subject "read:$SHARE/link"
	fails 'No such file' agentjail grant subject "read:$SHARE/absent"
	exits 2 agentjail grant subject write:/etc
	exits 2 agentjail grant subject syscall:kcmp --for 1h
	exits 2 agentjail grant subject memory:1G --for 1h --always
	[ ! -e /var/lib/agentjail/given/subject ]
}

@test "an owner gives within may_give, and only paths that she can reach" {
	mkdir -m 711 "$SHARE"/top "$SHARE"/top/open
	mkdir -m 700 "$SHARE"/shut && mkdir -m 777 "$SHARE"/shut/inner
	owners "may_give = read:$SHARE, net:*.test:25" 'may_give = tasks:3000'
	own mine
	fails "may_give = write:$SHARE" by alice grant mine "write:$SHARE"
	fails 'more than you may give' by alice grant mine read:/srv
	fails 'more than you may give' by alice grant mine net:web.test:443
	fails 'more than you may give' by alice grant mine tasks:3001
	fails 'alice cannot read' by alice grant mine "read:$SHARE/shut/inner"
	fails 'alice cannot read' by alice grant mine "read:$SHARE/top"
	withholds hello as mine 'cat </dev/tcp/web.test/25'
	by alice grant mine net:web.test:25 --for 1h
	says hello as mine 'cat </dev/tcp/web.test/25'
	by alice grant mine "read:$SHARE" --always
	prints text as mine cat "$SHARE"/file
	by alice grant mine tasks:3000
	prints 3000 jq .settings.tasks.value <(agentjail show --json mine)
}

@test "what she has given lapses with her right to it" {
	mkdir -m 755 "$SHARE"/dir && echo text >"$SHARE"/dir/file
	owners "may_give = read:$SHARE"
	own mine
	by alice grant mine "read:$SHARE/dir" --always
	prints text as mine cat "$SHARE"/dir/file
	owners
	fails 'No such file' as mine cat "$SHARE"/dir/file
	says 'it has lapsed: that is more than you may give' by alice requests
	owners "may_give = read:$SHARE"
	prints text as mine cat "$SHARE"/dir/file
	chmod 700 "$SHARE"
	eventually fails 'No such file' as mine cat "$SHARE"/dir/file
}

@test "she approves no path that she cannot reach herself" {
	mkdir -m 700 "$SHARE/a b" && mkdir -m 755 "$SHARE/c d"
	owners 'profile = team' '[profile team]' "may_request = read:$SHARE ask"
	own mine
	ask mine "agentjail request 'read:$SHARE/a b'"
	fails 'alice cannot read' by alice approve "$ID"
	by alice deny "$ID" --reason 'not mine to give'
	answered 1 'denied the request: not mine to give'
	ask mine "agentjail request 'read:$SHARE/c d'"
	says ', for 1h' by alice approve "$ID" --for 9h
	answered 0 'for 1h'
	prints alice last_event grant .approver
}

@test "she approves no path of which the log masks a part" {
	mkdir -m 700 "$SHARE/dummy-secret-value"
	mkdir -m 755 "$SHARE/$(printf '*%.0s' {1..18})"
	preserve /etc/secret
	(umask 077 && echo dummy-secret-value >/etc/secret)
	owners 'profile = team' '[profile team]' "may_request = read:$SHARE ask" 'secret = NAME /etc/secret'
	own mine
	ask mine "agentjail request read:$SHARE/dummy-secret-value"
	fails 'only an admin can approve it' by alice approve "$ID"
	agentjail deny "$ID"
}

@test "a check of her rights that is killed counts as a no" {
	owners "may_give = read:$SHARE"
	own mine
	fails 'an owner gives only what she can reach' env AGENTJAIL_OWNER=alice \
		strace -f -o /dev/null -P "$SHARE" -e inject=faccessat2:signal=KILL agentjail grant mine "read:$SHARE" --always
	says Gave env AGENTJAIL_OWNER=alice agentjail grant mine "read:$SHARE" --always
}

# keys TEXT: types on the terminal of `requests --follow`, once it asks.
keys() {
	eventually says '[q]uit?' sh -c 'tmux capture-pane -p | grep . | tail -n 1 | grep "uit? *$"'
	sleep 0.6
	tmux send-keys "$@"
}

@test "requests --follow takes one key: once, for a time, always, or no with a reason" {
	owners 'profile = team' 'may_give = net:web.test:25' '[profile team]' 'may_request = net:*.test:* ask'
	own mine
	afterwards tmux kill-server
	tmux new-session -d -x 120 -y 50 'setpriv --reuid alice --regid alice --init-groups agentjail requests -f; echo ended $?; sleep 100' 3>&-

	ask mine agentjail request net:a.test:1 --reason first
	keys o
	answered 0 'for 5m'
	ask mine agentjail request net:b.test:1
	keys t 20m Enter
	answered 0 'for 20m'
	ask mine agentjail request net:c.test:1
	keys a
	eventually says 'more than you may give' tmux capture-pane -p
	keys n 'use the mirror' Enter
	answered 1 'use the mirror'
	ask mine agentjail request net:web.test:25
	keys a
	exits 0 wait "$ASKER"
	says hello once mine 'cat </dev/tcp/web.test/25'
	ask mine agentjail request net:d.test:1
	eventually says net:d.test:1 tmux capture-pane -p
	agentjail deny "$ID"
	eventually says 'waits no longer' tmux capture-pane -p
	says 'the agent says: first' tmux capture-pane -p
	tmux send-keys q
	eventually says 'ended 0' tmux capture-pane -p
	eventually exits 1 pgrep -f 'agentjail requests --follow'
}
