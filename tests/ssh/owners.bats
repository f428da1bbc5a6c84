# People run their own agents, through the host's sudo.
load helpers
load owners

setup() {
	owners
}

@test "an owner adds an agent on her group's profile, uses it and removes it, and the log says who" {
	owners 'profile = team' '[profile team]' 'env = TEAM=blue'
	says 'Added mine' own mine
	prints blue once mine 'echo $TEAM'
	prints 'mine in' by alice run --as mine -- sh -c 'echo $USER $(cat)' <<<in
	exits 7 by alice run --as mine -- sh -c 'exit 7'
	prints 'mine alice team' jq -r '.[] | "\(.account) \(.owner) \(.profile)"' <(by alice agents --json)
	says 'echo $TEAM' by alice log mine
	fails 'not shared' by alice why --as mine read /srv
	says 'Ended' by alice restart mine
	says 'Locked mine' by alice remove mine
	prints 'alice true remove' last_event admin '"\(.admin) \(.owner) \(.words[0])"'
	withholds ran once mine echo ran
	fails 'agentjail remove --purge mine' by alice add mine --key agent.pub
	says 'Deleted mine' by alice remove --purge mine
	exits 2 getent passwd mine
	[ ! -e /etc/agentjail.conf.d/account-mine.conf ]
}

@test "over SSH she types no sudo and no password" {
	afterwards agentjail remove --purge mine
	says 'Added mine' once alice agentjail add mine --key agent.pub
	says hello once alice -tt agentjail run --as mine -- echo hello </dev/null
}

# Each operation on the agent "mine", whose jail is $JAIL and whose request is $ID.
each_operation() {
	local words
	while read -ra words; do "$@" "${words[@]}" </dev/null || return; done <<-EOF
		key list mine
		key add mine agent.pub
		key set mine none
		key remove mine test
		log mine
		log --jail $JAIL
		report mine
		why --as mine
		why --as mine read /tmp
		run --as mine -- true
		run --jail $JAIL -- true
		kill mine
		kill $JAIL
		freeze mine
		thaw mine
		restart mine
		snapshot mine
		history mine
		rollback mine HEAD
		approve $ID
		approve ${ID:0:6}
		deny $ID
		revoke $GIVEN
		grant mine memory:1G
		remove mine
		remove --purge mine
	EOF
}

is_refused() {
	local said
	! said=$("$@" 2>&1) || complain "success from: $*" "$said" || return
	[[ $said =~ 'you have no agent'|'needs root'|'not a command'|'live jail'|'has no jail'|'is waiting'|'no live grant'|'not an option'|'Usage: agentjail '(why|restart) ]] ||
		complain "refused for another reason: $*" "$said"
}

@test "another owner, a person who is none and an agent are refused each operation" {
	make_share
	owners 'profile = team' 'may_give = memory:2G' '[profile team]' "may_request = read:$SHARE ask" 'state = notes'
	own mine
	ask mine agentjail request "read:$SHARE"
	JAIL=$(jails_of mine)
	GIVEN=$(by alice grant mine memory:2G | grep -o '[0-9a-f]\{12\}$')
	each_operation is_refused by bob
	each_operation is_refused by carol
	each_operation is_refused once bot agentjail
	each_operation is_refused as mine agentjail
	fails 'not a command' once bot agentjail add more --key none
	prints "$JAIL" jails_of mine
	says Approved by alice approve "${ID:0:7}"
	answered 0 Granted
	says Revoked by alice revoke "$GIVEN"
}

@test "she learns nothing of others' agents, and acts on none with --all" {
	own mine
	own his bob
	connect mine
	connect his
	as his echo secret-plan
	for command in list agents log requests 'list --json' 'log --json'; do
		# shellcheck disable=SC2086
		omits his by alice $command
	done
	says mine by alice list
	says secret-plan by bob log
	equal "$(by alice log his 2>&1)" "$(by alice log absent 2>&1 | sed s/absent/his/)"
	says 'Froze 1 jail' by alice freeze --all
	says 'Ended 1 jail' by alice kill --all
	prints alive as his echo alive
}

@test "the log of an earlier agent of that name is not hers" {
	by bob add reused --key agent.pub
	once reused echo bobs-plan
	by bob remove --purge reused
	own reused
	once reused echo her-plan
	says her-plan by alice log reused
	omits bobs-plan by alice log reused
	omits bobs-plan by alice report reused
	fails 'you have no agent' by bob log reused
}

@test "she cannot adopt, choose a profile, take a name that means something, or use an admin's command" {
	owners '[account later]' 'user = root' '[group absent]' 'user = root'
	fails 'is for admins' by alice add carol --adopt
	fails 'none of your groups has the profile' by alice add mine --key agent.pub --profile debug
	for name in carol bot devs later absent; do fails 'is taken' by alice add $name --key agent.pub; done
	fails 'small letters' by alice add Root@x --key agent.pub
	for command in setup edit reload 'enable bot' 'reset bot' metrics doctor 'learn bot' 'base list'; do
		# shellcheck disable=SC2086
		fails 'needs root' by alice $command
	done
	prints 'alice true base' last_event admin '"\(.admin) \(.owner) \(.words[0])"'
	fails 'password is required' setpriv --reuid alice --regid alice --init-groups sudo -n agentjail list
	afterwards agentjail remove --purge mine
	says Added by alice add mine --key agent.pub --profile dev
}

@test "a file that she names is opened with her own rights" {
	own mine
	new_key other
	install -m 600 "$BATS_TEST_TMPDIR/other.pub" /srv/closed.pub
	afterwards rm /srv/closed.pub
	fails 'Permission denied' by alice key add mine /srv/closed.pub
	fails 'Permission denied' by alice add more --key /srv/closed.pub
	fails 'come on stdin' order alice key -- add mine /srv/closed.pub
	fails 'come on stdin' order alice key --key=/srv/closed.pub -- set mine
	fails 'come on stdin' order alice add --key=/srv/closed.pub -- more
	fails 'there is no key' order alice key -- remove mine /root/.ssh/id_ed25519.pub
	chmod 644 /srv/closed.pub
	says Added by alice key add mine /srv/closed.pub
	with_key other mine true
	says Removed by alice key remove mine other
	withholds ran with_key other mine echo ran
	says Added by alice key add mine "$(cat /srv/closed.pub)"
	says Removed by alice key remove mine - </srv/closed.pub
}

@test "the owner program takes no other spelling of an order, and no agent or root as its caller" {
	own mine
	fails 'is for admins' order alice add --ado -- carol
	fails 'is for admins' order alice run --as mine -- true
	fails 'given twice' order alice run --as=mine --as=bot -- true
	fails 'must end with' order alice remove bot
	fails 'must end with' order alice log -f -- mine
	fails 'you have no agent' order alice key -- list bot
	fails 'through sudo' /usr/local/libexec/agentjail/agentjail-owner list --
	fails 'never an owner' env "SUDO_UID=$(id -u mine)" /usr/local/libexec/agentjail/agentjail-owner list --
	fails 'through sudo' setpriv --reuid alice env SUDO_UID=1 /usr/local/libexec/agentjail/agentjail-owner list --
	fails 'needs root' setpriv --reuid carol env AGENTJAIL_OWNER=alice agentjail list
	order alice run --as=mine -- true
}

@test "max_agents counts what she keeps, and each person has her own count" {
	owners 'max_agents = 2'
	own one
	own two
	fails 'max_agents = 2' by alice add three --key none
	own his bob
	by alice remove two
	fails 'max_agents = 2' by alice add three --key none
	by alice remove --purge two
	own three
}

@test "owner = gives an agent to a person or a group, who cannot purge it or add more" {
	policy 'owner = carol'
	fails 'needs root' by carol list
	says 'out of date' sh -c 'agentjail doctor || true'
	says "Wrote $RULE" agentjail reload
	prints subject by carol run --as subject -- id -un
	fails 'you have no agent' by alice run --as subject -- true
	fails 'only an admin can delete' by carol remove --purge subject
	fails 'must be in the group' by carol add more --key none
	change 'owner = %devs'
	omits carol cat "$RULE"
	for person in alice bob; do prints subject by $person run --as subject -- id -un; done
	policy 'owner = bot'
	refused 'never an owner'
}

@test "removing an agent that an admin has given her ends its jails" {
	owners '[account lent]' 'owner = alice'
	add_agent lent
	connect lent
	says 'Locked lent' by alice remove lent
	has_no_jail lent
	prints 'lent alice' last_event admin '"\(.account) \(.admin)"'
}

@test "she can undo her own freeze, and nothing that an admin or an alert has stopped" {
	owners 'profile = team' '[profile team]' 'state = notes' 'alert = denial 1 in 1m freeze'
	own mine
	connect mine
	by alice freeze mine
	refused frozen mine
	by alice thaw mine
	prints alive as mine echo alive

	is_held() {
		local words
		for words in 'thaw mine' 'freeze mine' 'kill mine' 'kill --all' 'restart mine' 'remove --purge mine' \
			'rollback mine HEAD' 'key set mine none' 'run --as mine -- true'; do
			# shellcheck disable=SC2086
			fails "agentjail thaw mine" by alice $words || return
		done
	}
	by alice freeze mine
	agentjail freeze mine
	is_held
	says frozen by alice agents
	agentjail thaw mine
	as mine 'getent hosts denied.test' </dev/null >/dev/null 2>&1 3>&- &
	eventually says frozen agentjail list
	is_held
	agentjail kill mine
	by alice thaw --all
	refused 'an alert has frozen' mine
	agentjail thaw mine
	agentjail disable mine
	fails 'has disabled' by alice remove --purge mine
	fails 'needs root' by alice enable mine
	agentjail enable mine
	once mine true
}

@test "when she loses the group or her account, her agents are disabled, also a live one" {
	own mine bob
	connect mine
	afterwards usermod -aG devs bob
	gpasswd -d bob devs
	refused 'bob is not in the group devs' mine
	says 'disabled: mine is disabled' agentjail agents
	fails 'has ended this jail' as mine 'while sleep 0.1; do :; done'
	usermod -aG devs bob
	once mine true
	afterwards usermod -e '' bob
	usermod -e 2001-01-01 bob
	refused 'has expired' mine
	usermod -e '' bob
	afterwards usermod -u "$(id -u bob)" bob
	usermod -u 40000 bob
	refused 'another account' mine
	fails 'you have no agent' by bob run --as mine -- true
}

@test "a connection that only forwards ports ends too when she loses the group" {
	own mine bob
	eventually has_no_jail mine
	ssh -S none -N -L /tmp/forwarded:localhost:80 mine@host 3>&- &
	local client=$!
	eventually test -S /tmp/forwarded
	eventually prints 1 jails_of mine connections
	afterwards usermod -aG devs bob
	gpasswd -d bob devs
	eventually exits 1 kill -0 $client
	eventually has_no_jail mine
}

@test "the agent of someone whose account is deleted is refused" {
	useradd --create-home --groups devs dave
	install -o dave "$KEY" /home/dave/agent.pub
	own mine dave
	once mine true
	userdel -r dave
	refused dave mine
}

@test "she takes a snapshot, reads the history and rolls back" {
	local commit
	owners 'profile = team' '[profile team]' 'state = notes'
	own mine
	as mine 'echo one >notes'
	commit=$(by alice snapshot --json mine | jq -r .commit)
	as mine 'echo two >notes'
	says +two by alice history mine now
	by alice rollback mine "$commit" notes
	prints one once mine cat notes
}

@test "her agents share a cgroup, which goes with the last of them" {
	own one
	own two
	connect one
	connect two
	connect bot
	equal '/sys/fs/cgroup/agentjail.slice/agentjail-:alice.slice/agentjail-:alice-one.slice' "$(dirname "$(cgroup_of one)")"
	contains 'agentjail-:alice.slice/' "$(cgroup_of two)"
	equal /sys/fs/cgroup/agentjail.slice/agentjail-bot.slice "$(dirname "$(cgroup_of bot)")"
	agentjail verify one
	by alice kill --all
	[ -d /run/systemd/system ] || [ ! -e '/sys/fs/cgroup/agentjail.slice/agentjail-:alice.slice' ]
}

@test "a reader that never reads holds nobody up" {
	own mine
	mkfifo "$BATS_TEST_TMPDIR/full"
	exec 7<>"$BATS_TEST_TMPDIR/full"
	timeout 1 cat /dev/zero >&7 || true
	by alice key add mine agent.pub >&7 2>&7 3>&- &
	eventually prints key last_event admin '.words[0]'
	add_agent other
	says 'was there already' timeout 10 grep -am1 'was there' <&7
	wait $!
}

@test "a key that she is slow to give reaches no agent that has changed hands meanwhile" {
	local sender
	new_key late
	own mine
	mkfifo "$BATS_TEST_TMPDIR/keys"
	order alice key -- add mine - <"$BATS_TEST_TMPDIR/keys" >"$BATS_TEST_TMPDIR/said" 2>&1 3>&- &
	sender=$!
	exec 5>"$BATS_TEST_TMPDIR/keys"
	eventually pgrep -f '^/[^ ]*agentjail-owner key'
	by alice remove --purge mine 5>&-
	by bob add mine --key agent.pub 5>&-
	cat "$BATS_TEST_TMPDIR/late.pub" >&5
	exec 5>&-
	exits 1 wait $sender
	says 'you have no agent mine' cat "$BATS_TEST_TMPDIR/said"
	omits late by bob key list mine
}

@test "an agent that was passed on does not go back to her when it is removed" {
	own mine
	afterwards rm -f /etc/agentjail.conf.d/account-mine.conf
	sed -i 's/^owner *=.*/owner = bob/; /^owners_group/d' /etc/agentjail.conf.d/account-mine.conf
	agentjail reload
	by bob run --as mine -- echo private
	by bob remove mine
	fails 'you have no agent' by alice log mine
	fails 'you have no agent' by alice remove --purge mine
}

@test "she approves nothing while an admin has frozen the agent, on a terminal or off it" {
	owners 'profile = team' 'may_give = net:web.test:25' '[profile team]' 'may_request = net:web.test:25 ask'
	own mine
	ask mine agentjail request net:web.test:25
	agentjail freeze mine
	fails 'agentjail thaw mine' by alice approve "$ID"
	(sleep 1 && printf a && sleep 1 && printf '\3') | timeout 10 script -qc \
		'setpriv --reuid alice --regid alice --init-groups sudo -n /usr/local/libexec/agentjail/agentjail-owner requests --follow --' \
		"$BATS_TEST_TMPDIR/screen" || true
	says "$ID" cat "$BATS_TEST_TMPDIR/screen"
	prints '1 0' jq -r '"\(.waiting | length) \(.given | length)"' <(agentjail requests --json)
	agentjail thaw mine
	by alice approve "$ID"
	answered 0 ''
}

@test "her orders are slowed once they could fill the log, and nobody else's are" {
	local word count=0 status=1
	word=$(head -c 120K /dev/zero | tr '\0' x)
	rm -rf /run/agentjail/paces
	afterwards rm -rf /run/agentjail/paces
	while ((status == 1 && count++ < 40)); do
		timeout 8 setpriv --reuid alice --regid alice --init-groups agentjail report "$word" 2>/dev/null || status=$?
	done
	equal 124 $status
	between 30 40 $count
	by bob agents
}

@test "root takes over none of her limits, also where sudo passes them on" {
	own mine
	SUDO_UID=$(id -u alice) prlimit --cpu=7777: /usr/local/libexec/agentjail/agentjail-owner log --follow -- >/dev/null 3>&- &
	afterwards kill $!
	eventually says 'agentjail log' ps -o args= $!
	prints "$(grep 'cpu time' /proc/1/limits)" grep 'cpu time' /proc/$!/limits
}

@test "root takes over none of her priorities" {
	local follower
	own mine
	(choom -n 1000 -p $BASHPID && chrt -ip 0 $BASHPID && renice 19 $BASHPID && by alice log --follow) >/dev/null 3>&- &
	eventually pgrep -u root -f '^agentjail log --follow'
	follower=$(pgrep -u root -f '^agentjail log --follow')
	afterwards kill "$follower"
	prints "$(ps -o cls=,ni= 1) $(cat /proc/1/oom_score_adj)" echo "$(ps -o cls=,ni= "$follower") $(cat "/proc/$follower/oom_score_adj")"
}

@test "a later rule of sudo's does not shut her out, nor a name with a domain" {
	afterwards rm /etc/sudoers.d/devs
	echo '%devs ALL = (ALL) ALL' | install -m 440 /dev/stdin /etc/sudoers.d/devs
	by alice agents
	preserve /etc/passwd
	preserve /etc/shadow
	sed -i 's/^carol:/CORP\\dora:/' /etc/{passwd,shadow}
	owners '[account peer]' 'owner = CORP\dora'
	says peer setpriv --reuid 'CORP\dora' --regid carol --clear-groups --reset-env agentjail agents
}

@test "the rule goes with the last owner, and sudo can read it with any name" {
	owners '[owners "Domain Users"]' '[account subject]' 'owner = ALL' '[account peer]' 'owner = CORP\dora'
	visudo -c
	fails 'password is required' order carol list --
	rm "$OWNERS"
	says "Removed $RULE" agentjail reload
	fails 'password is required' order alice list --
}

@test "someone who is not yet an owner is told what is missing" {
	fails 'have an admin add you to the group devs' by carol agents
	fails 'log in again' setpriv --reuid alice --regid alice --clear-groups agentjail agents
	echo '[owners carol]' >>"$OWNERS"
	fails 'until an admin has installed sudo and run: agentjail reload' by carol agents
	agentjail reload
	by carol agents
}

@test "check finds a missing secret before an owner has added an agent" {
	owners 'profile = team' '[profile team]' 'credentials = api' '[credential api]' 'service = npm' 'file = /etc/absent'
	fails '[credential api]: ' agentjail check
	says 'only root can check the files' by alice check
	preserve /etc/absent
	(umask 077 && echo dummy-value >/etc/absent)
	agentjail check
}
