# On a host that has the agentjail of OLD_TREE: uses it, upgrades to this tree under a live jail, and
# looks for all that was there. The tests follow on from each other.
load ../ssh/helpers
load ../ssh/far

BEFORE=$BATS_FILE_TMPDIR
AGENTS=(bot live learner adopted disabled)
STORE=/var/lib/agentjail

# stored: every stored file's name, owner, mode and content.
stored() {
	local -a places=("$STORE"/{work,home,accounts,ledger,learned,history,adopted} /var/log/agentjail/recordings
		/etc/{passwd,group,subuid,subgid,agentjail.conf,agentjail.conf.d} "$SHARE")
	find "${places[@]}" -printf '%p %y %U:%G %m %l\n' | sort
	find "${places[@]}" -type f -exec sha256sum {} + | sort
}

# kept FILE COMMAND...: it prints every line of that earlier output, and maybe more.
kept() {
	test -s "$BEFORE/$1"
	"${@:2}" >"$BATS_TEST_TMPDIR/now"
	prints '' comm -23 <(sort "$BEFORE/$1") <(sort "$BATS_TEST_TMPDIR/now")
}

commits() {
	agentjail history --json "$1" | jq -c '.. | objects | select(.commit) | [.commit, .time, .message]'
}

events() {
	agentjail log --json | jq -cS .
}

configure() {
	mkdir -m 777 "$SHARE" /srv/datasets
	echo prices >/srv/datasets/file
	echo dummy >"$SHARE/.env"
	cat >>/etc/agentjail.conf <<-EOF
		[account bot]
		state  = memory/ AGENTS.md
		record = yes
		write  = $SHARE
		hide   = $SHARE/.env
		[account live]
		scope  = account
		linger = 1h
		state  = memory
		allow  = web.test:25
		write  = $SHARE
		may_request = read:/srv/datasets auto
		[account removed]
		state  = memory
	EOF
	printf '%s\n' '[account learner]' 'mode = learn' >/etc/agentjail.conf.d/learner.conf
}

store_accounts() {
	agentjail add profiled --key "$KEY" --profile strict
	ssh-keygen -q -t ed25519 -N '' -C second -f "$BEFORE/second"
	agentjail key add bot "$BEFORE/second.pub"
	useradd -m -s /bin/bash -p '*' adopted
	echo adopted >/home/adopted/memory
	chown adopted: /home/adopted/memory
	mkdir -p /var/spool/cron/crontabs
	echo '0 0 31 2 * true' >/var/spool/cron/crontabs/adopted
	agentjail add adopted --adopt --key "$KEY"
	for name in disabled removed; do once $name "echo $name >memory"; done
	agentjail disable disabled
	agentjail remove removed
	agentjail add purged --key "$KEY"
	grep ^purged: /etc/subuid | cut -d: -f2 >"$BEFORE/purged-range"
	id -u purged >"$BEFORE/purged-uid"
	agentjail remove --purge purged
}

store_work() {
	once bot "mkdir -p memory/empty && echo first >memory/notes && chmod 600 memory/notes && echo rules >AGENTS.md &&
		ln -s notes memory/link && echo unversioned >'a file' && echo result >$SHARE/result"
	eventually has_no_jail bot
	agentjail snapshot --json bot | jq -r .commit >"$BEFORE/first"
	mv "$AUDIT" "$AUDIT.1"
	once bot 'echo second >memory/notes'
	once bot -qtt -- echo recorded before </dev/null
	last_event command .recording >"$BEFORE/recording"
	once learner 'cat </dev/tcp/web.test/25 && probe calls kcmp'
	for name in bot learner; do eventually has_no_jail $name; done
}

start_jail() {
	as live 'echo before >memory; echo mark >/tmp/mark; setsid sleep 3017 >/dev/null 2>&1 &'
	as live agentjail request read:/srv/datasets --for 10m --json | jq -r .id >"$BEFORE/grant"
	jails_of live >"$BEFORE/jail"
	greeting live web.test 25
}

setup_file() {
	cmp "$OLD_TREE/build/agentjail-warden" /usr/local/libexec/agentjail/agentjail-warden
	/src/tests/lab/far.sh start
	/src/tests/lab/provision.sh bot live learner disabled removed
	configure
	store_accounts
	store_work
	start_jail
	commits bot >"$BEFORE/commits"
	events >"$BEFORE/events"
	agentjail learn learner >"$BEFORE/learned"
	agentjail key list bot >"$BEFORE/keys"
	stored >"$BEFORE/stored"
}

@test "make install and setup upgrade a host that is in use, and check passes" {
	# The tree is built, and read-only here.
	make -s -C /src -o "$B/build.h" -o "$B/man/paths" install
	cmp "$B/agentjail-warden" /usr/local/libexec/agentjail/agentjail-warden
	prints hello once alice echo hello
	agentjail setup
	agentjail check
	says 'Nothing to change' agentjail setup
	prints hello once alice echo hello
}

@test "the upgrade has changed no stored file" {
	kept stored stored
}

@test "doctor passes" {
	agentjail doctor
}

@test "the live jail keeps its connection, processes, files, network and grant" {
	prints "$(cat "$BEFORE/jail")" jails_of live
	prints $'mark\nbefore\nprices' as live cat /tmp/mark memory /srv/datasets/file
	as live "pgrep -f '^sleep 3017' && echo later >$SHARE/later && chmod 640 $SHARE/later"
	says 'hello from' greeting live web.test 25
	fails 'denied net other.test' greeting live other.test 25
	says terminal as live -qtt -- echo terminal </dev/null
}

@test "the live jail's account logs in anew, and has its workspace" {
	prints $'agentjail\nbefore' once live 'uname -n; cat memory'
	prints before agentjail run --as live -- cat memory
	says memory sftp -b - live@host <<<ls
	prints mark as live cat /tmp/mark
}

@test "the new commands manage the live jail, and the next login versions what it has left" {
	local jail
	jail=$(cat "$BEFORE/jail")
	says "$(cat "$BEFORE/grant")" agentjail requests
	agentjail why --as live connect web.test:25
	says "$jail" agentjail metrics
	agentjail revoke "$(cat "$BEFORE/grant")"
	fails 'No such file' as live cat /srv/datasets/file
	prints prices as live agentjail request read:/srv/datasets -- cat /srv/datasets/file
	agentjail freeze "$jail"
	refused frozen live
	agentjail thaw "$jail"
	as live 'echo after >memory'
	agentjail kill "$jail"
	eventually exits 1 pgrep -f '^sleep 3017'
	eventually says 'reason=killed' agentjail log --jail "$jail" --kind jail_end
	agentjail kill --all
	eventually has_no_jail live
	once live true
	says +after agentjail history live HEAD
	omits 'warn  state' agentjail doctor
}

@test "agents have their workspaces, keys, profiles and shares" {
	prints $'second\nunversioned\nresult' once bot "cat memory/link 'a file' $SHARE/result"
	prints '' once bot 'find . ! -user bot'
	omits dummy once bot "cat $SHARE/.env; true"
	kept keys agentjail key list bot
	prints bot once bot -o IdentitiesOnly=yes -i "$BEFORE/second" -- id -un
	says 'under the profile strict' once profiled agentjail status
	prints $'adopted\nmore' once adopted 'echo more >>memory; cat memory'
	agentjail verify bot
}

@test "a disabled agent stays out until it is enabled" {
	exits 255 once disabled true
	agentjail enable disabled
	prints disabled once disabled cat memory
}

@test "a removed agent stays out, and a new one gets none of its data or of anyone's ids" {
	exits 255 once removed true
	exits 1 agentjail run --as removed -- true
	agentjail add removed --key "$KEY"
	prints '' once removed ls
	prints removed cat "$WORK"/.removed/removed/*/workspace/memory
	(($(id -u removed) > $(cat "$BEFORE/purged-uid")))
	(($(grep ^removed: /etc/subuid | cut -d: -f2) > $(cat "$BEFORE/purged-range")))
}

@test "the history goes on, and rollback and reset reach what was stored before" {
	once bot 'echo third >memory/notes; rmdir memory/empty'
	agentjail snapshot bot
	kept commits commits bot
	says -second agentjail history bot HEAD
	agentjail rollback bot "$(cat "$BEFORE/first")"
	prints $'first\nunversioned\n600' once bot "test -d memory/empty && cat memory/link 'a file' && stat -c %a memory/notes"
	agentjail reset bot "$(cat "$BEFORE/first")"
	prints $'first\nrules' once bot "test ! -e 'a file' && cat memory/notes AGENTS.md"
	git -c safe.directory='*' --git-dir="$STORE/history/bot.git" fsck --strict
}

@test "what was learned is still there, grows, and works as a profile" {
	kept learned agentjail learn learner
	greeting learner other.test 25
	disconnect learner
	printf '%s\n' '[account learner]' 'profile = learner-learned' "$(agentjail learn learner)" \
		>/etc/agentjail.conf.d/learner.conf
	for host in web.test other.test; do says 'hello from' greeting learner $host 25; done
	omits ENOSYS as learner probe calls kcmp
	fails 'denied net third.test' greeting learner third.test 25
}

@test "a new recording goes beside the old one" {
	once bot -qtt -- echo recorded after </dev/null
	says 'recorded after' cat "$(last_event command .recording)"
	says 'recorded before' jq -j 'arrays | .[2]' "$(cat "$BEFORE/recording")"
}

@test "the log has every earlier event, and its numbers go on without a gap" {
	kept events events
	says 'echo recorded before' agentjail log bot --kind command
	says 'echo recorded after' agentjail log bot --kind command
	agentjail log --json | jq -es 'map(.sequence) | sort == [range(1; length + 1)]'
}

@test "remove --purge deletes what the old version wrote" {
	local name
	for name in "${AGENTS[@]}" profiled; do
		agentjail remove --purge "$name"
		exits 2 getent passwd "$name"
		prints '' find "$STORE" /var/log/agentjail -mindepth 2 -name "$name" -o -name "$name.git"
	done
	test ! -e /etc/agentjail.conf.d/account-profiled.conf
	prints result cat "$SHARE/result"
}
