# Versioned state: snapshot, history, rollback and reset.
load helpers
load state

# Every name, type, mode, link and content of the state.
fingerprint() {
	(cd "$HOME_OF" && find memory AGENTS.md -printf '%y %m %U %p %l\0' 2>/dev/null | sort -z | cat -v &&
		find memory AGENTS.md -type f -print0 2>/dev/null | sort -z | xargs -0r cksum | cat -v)
}

@test "the state is committed at a jail's end and start when it has changed, and nothing else is" {
	once subject 'mkdir memory; echo one >memory/note; echo rules >AGENTS.md; echo other >other'
	eventually has_no_jail subject
	prints $'%state\nAGENTS.md\nmemory/note' git --git-dir="$REPOSITORY" ls-tree -r --name-only HEAD
	local before
	before=$(head_of)
	prints "$before" last_event snapshot .commit
	inside 'echo more >>other; touch memory/note'
	says "Nothing has changed since ${before:0:12}" agentjail snapshot subject
	echo two >"$HOME_OF"/memory/note
	connect subject
	prints 'Start of jail changed memory/note' sh -c 'agentjail history --json subject | jq -r ".[0] | \"\(.message[:13]) \(.changes[0] | .change + \" \" + .path)\""'
	says $'-one\n+two' agentjail history subject HEAD
	fails 'No such file' as subject ls /var/lib/agentjail
}

@test "a change that keeps a file's size and times is noticed" {
	inside 'echo one >AGENTS.md; touch -d 2020-01-01 AGENTS.md; sleep 0.2'
	inside 'echo two >AGENTS.md; touch -d 2020-01-01 AGENTS.md; sleep 0.2'
	prints two git --git-dir="$REPOSITORY" show HEAD:AGENTS.md
}

@test "a rollback ends the jails, restores only the state, and can be undone" {
	inside 'mkdir memory; echo good >memory/note; echo kept >other'
	as subject 'echo bad >memory/note; echo planted >AGENTS.md; echo newer >other'
	local said
	said=$(agentjail rollback subject HEAD)
	has_no_jail subject
	prints $'good\nnewer' inside 'cat memory/note other; test ! -e AGENTS.md'
	agentjail rollback subject "${said##* }"
	prints $'bad\nplanted' inside 'cat memory/note AGENTS.md'
	says rollback agentjail log subject --kind admin
}

@test "a wrong revision ends no jail and changes nothing" {
	as subject 'echo text >AGENTS.md'
	fails 'there is no revision nonsense' agentjail rollback subject nonsense
	fails 'there is no revision' agentjail reset subject HEAD~9
	prints text as subject cat AGENTS.md
	exits 1 has_no_jail subject
	fails 'bot has no state' agentjail snapshot bot
	fails 'has no snapshot yet' agentjail history bot
}

@test "repositories, links, odd names and attributes are only data" {
	inside 'git init -q memory; cd memory; git init -q inner
		echo "* filter=x text eol=crlf ident" >.gitattributes; echo "*" >.gitignore
		git config filter.x.clean "touch /tmp/ran"; git config core.fsmonitor "touch /tmp/ran"
		printf "a\r\n\$Id\$\n" >crlf; ln -s /etc/shadow link; ln -s /etc ../AGENTS.md; mkdir empty
		echo closed >closed; chmod 0 closed; touch %state %%x .GIT git~1 -- -rf $(printf "\e[2J\xff") "a
b"'
	local before first
	before=$(fingerprint) first=$(head_of)
	git --git-dir="$REPOSITORY" fsck --strict
	says 'memory/\x1b[2J\xff' agentjail history subject HEAD
	omits $'\e' agentjail history subject HEAD
	omits root: agentjail history subject HEAD
	inside 'rm -rf memory AGENTS.md; ln -s /etc memory; mkfifo AGENTS.md'
	fails 'what it leads to is not kept' agentjail rollback subject "$first"
	equal "$before" "$(fingerprint)"
	[ ! -e /tmp/ran ]
	[ ! -e /etc/crlf ]
}

@test "a link on the way to the state is not followed, and what stands beside the state stays" {
	policy 'state = .config/agent/settings'
	inside 'mkdir -p .config/agent; echo good >.config/agent/settings; echo beside >.config/other'
	local first
	first=$(head_of)
	mkdir "$BATS_TEST_TMPDIR/host"
	inside "rm -r .config/agent; ln -s $BATS_TEST_TMPDIR/host .config/agent"
	agentjail rollback subject "$first"
	prints $'good\nbeside' inside 'cat .config/agent/settings .config/other; rm -r .config'
	prints '' ls "$BATS_TEST_TMPDIR/host"
	first=$(head_of)
	inside 'mkdir -p planted/agent; echo bad >planted/agent/settings; ln -s planted .config'
	agentjail rollback subject "$first"
	inside 'test ! -e .config/agent/settings'
}

@test "the keeper does its work as the account, confined" {
	inside 'echo text >AGENTS.md'
	local trace=$BATS_TEST_TMPDIR/trace
	echo more >>"$HOME_OF"/AGENTS.md
	strace -f -o "$trace" -e trace=pivot_root,setresuid,seccomp,%file agentjail snapshot subject
	prints "pivot_root setresuid($(id -u subject), seccomp(SECCOMP_SET_MODE_FILTER, AGENTS.md" sh -c \
		'grep -o "pivot_root\|setresuid([0-9]*,\|seccomp(SECCOMP_SET_MODE_FILTER,\|AGENTS.md" "$1" | uniq | xargs' - "$trace"
}

@test "after seeded random changes, each rollback gives back exactly that tree" {
	local -a names=(a b a/a a/b a/a/c .git .git/config 'x y' %z b/.gitmodules) modes=(600 644 755 700 0 2775 444) commits trees
	local script name round
	RANDOM=7
	for round in {0..15}; do
		script='mkdir -p memory; cd memory'
		for _ in {1..8}; do
			name=${names[RANDOM % 10]@Q}
			case $((RANDOM % 8)) in
			0 | 1) script+="; mkdir -p $name" ;;
			2 | 3) script+="; test -L $name || head -c $((RANDOM % 3 * RANDOM)) /usr/bin/bash >>$name" ;;
			4) script+="; chmod -R u+rwX $name; rm -rf $name" ;;
			5) script+="; ln -sfT ../${names[RANDOM % 3]} $name" ;;
			6) script+="; chmod ${modes[RANDOM % 7]} $name" ;;
			7) script+="; mv -T $name ${names[RANDOM % 10]@Q}" ;;
			esac
		done
		inside "set +e; ($script) 2>/dev/null; echo $round >AGENTS.md"
		commits[round]=$(head_of) trees[round]=$(fingerprint)
	done
	between 5 100 "$(find "$HOME_OF"/memory | wc -l)"
	for _ in {1..30}; do
		round=$((RANDOM % 16))
		agentjail rollback subject "${commits[round]}" >/dev/null
		equal "${trees[round]}" "$(fingerprint)"
	done
	git --git-dir="$REPOSITORY" fsck --strict
}

# Starts from the same two snapshots and one uncommitted change each time.
prepare() {
	if [ ! -d "$BATS_TEST_TMPDIR/saved" ]; then
		inside 'mkdir -p memory/dir; echo good | tee memory/{a,dir/b} AGENTS.md >/dev/null'
		GOOD=$(fingerprint)
		inside 'rm -r memory/dir; echo bad | tee memory/{a,c} >/dev/null; echo precious >other'
		echo unsaved >"$HOME_OF"/memory/c
		mkdir "$BATS_TEST_TMPDIR/saved"
		cp -a "$REPOSITORY" "$HOME_OF" "$BATS_TEST_TMPDIR/saved"
	fi
	rm -rf "$REPOSITORY" "$HOME_OF" "${WORK:?}/.removed/subject"
	cp -a "$BATS_TEST_TMPDIR/saved/subject.git" "$REPOSITORY"
	cp -a "$BATS_TEST_TMPDIR/saved/subject" "$HOME_OF"
}

# at_each_step FAULT CHECK COMMAND...: has the Nth of each call that changes a file meet the fault.
at_each_step() {
	local call n steps=0
	for call in write fsync syncfs rename link mkdir unlinkat mkdirat fchmod renameat2; do
		for ((n = 1; ; n++)); do
			prepare
			strace -f -o "$BATS_TEST_TMPDIR/trace" -e trace=$call -e "inject=$call:$1:when=$n" "${@:3}" >"$BATS_TEST_TMPDIR/said" 2>/dev/null || true
			grep -q 'INJECTED\|killed by SIGKILL' "$BATS_TEST_TMPDIR/trace" || break
			# A fault after the last step leaves nothing to complete, and HEAD~1 would mean another.
			[ "$(git --git-dir="$REPOSITORY" log -1 --format=%s | cut -c1-4)" = Roll ] && [ ! -e "$REPOSITORY"/agentjail-rollback ] ||
				"${@:3}" >/dev/null || complain "after $call number $n"
			"$2" || complain "after $call number $n"
			git --git-dir="$REPOSITORY" fsck --strict --no-dangling
			steps=$((steps + 1))
		done
	done
	between 10 500 $steps
}

has_unsaved() {
	git --git-dir="$REPOSITORY" log -p | grep -qx +unsaved
}

is_rolled_back() {
	equal "$GOOD" "$(fingerprint)" && has_unsaved && prints precious cat "$HOME_OF"/other
}

is_reset() {
	equal "$GOOD" "$(fingerprint)" && [ ! -e "$HOME_OF"/other ] && grep -qrx unsaved "$WORK/.removed/subject" &&
		grep -qrx precious "$WORK/.removed/subject"
}

@test "a snapshot that is killed or finds the disk full at any step is completed by the next" {
	at_each_step signal=KILL has_unsaved agentjail snapshot subject
	at_each_step error=ENOSPC has_unsaved agentjail snapshot subject
}

@test "a rollback that is killed at any step loses nothing, and is completed by running it again" {
	at_each_step signal=KILL is_rolled_back agentjail rollback subject HEAD~1
}

@test "so is one that finds the disk full at any step" {
	at_each_step error=ENOSPC is_rolled_back agentjail rollback subject HEAD~1
}

@test "so is a reset" {
	prepare
	local good
	good=$(git --git-dir="$REPOSITORY" rev-parse HEAD~1)
	at_each_step signal=KILL is_reset agentjail reset subject "$good"
	at_each_step error=ENOSPC is_reset agentjail reset subject "$good"
}

@test "a login completes a half-done rollback before the agent sees it" {
	prepare
	exits 1 strace -f -o /dev/null -e inject=mkdirat:signal=KILL agentjail rollback subject HEAD~1
	[ "$GOOD" != "$(fingerprint)" ]
	echo meanwhile >"$HOME_OF"/memory/later
	prints good once subject cat memory/dir/b
	says +meanwhile git --git-dir="$REPOSITORY" log -p
	eventually has_no_jail subject
	is_rolled_back
}

@test "a disk that is really full refuses a rollback before it changes anything" {
	prepare
	afterwards umount "$REPOSITORY"
	mount -t tmpfs -o size=1M none "$REPOSITORY"
	cp -a "$BATS_TEST_TMPDIR/saved/subject.git/." "$REPOSITORY"
	exits 1 cp /dev/zero "$REPOSITORY"/filler
	fails 'No space left' agentjail rollback subject HEAD~1
	prints unsaved once subject cat memory/c
	eventually has_no_jail subject
	rm "$REPOSITORY"/filler
	agentjail rollback subject HEAD~1
	is_rolled_back
}

@test "a keeper that cannot start is reported with the reason" {
	local keeper=/usr/local/libexec/agentjail/agentjail-keeper
	inside 'echo good >AGENTS.md'
	afterwards chmod 755 $keeper
	chmod 644 $keeper
	fails 'agentjail-keeper: Permission denied' agentjail snapshot subject
	chmod 755 $keeper
	agentjail snapshot subject
}

@test "reset gives a new workspace from the skeleton, with or without state, and keeps the old one" {
	as subject 'echo rules >AGENTS.md; echo planted >>.bashrc'
	agentjail snapshot subject
	local said
	said=$(agentjail reset subject)
	has_no_jail subject
	says planted cat "${said##* }/.bashrc"
	prints rules inside 'cat AGENTS.md; cmp .bashrc -' </etc/skel/.bashrc
	agentjail reset subject none
	inside 'test ! -e AGENTS.md && touch mine'
}

@test "a keeper that waits for the history's lock ends with the command that started it" {
	local command
	inside 'echo rules >AGENTS.md'
	flock -F "$REPOSITORY" sleep 300 3>&- &
	afterwards kill $!
	eventually grep -q "FLOCK .* $! " /proc/locks
	agentjail snapshot subject 3>&- &
	command=$!
	eventually grep -q -e "-> FLOCK .*:$(stat -c %i "$REPOSITORY") " /proc/locks
	kill -KILL $command
	eventually exits 1 pgrep -x agentjail-keepe
}

@test "a long snapshot shows its progress on a terminal, and nowhere else" {
	inside 'mkdir memory; touch memory/{1..9}'
	local slowly='strace -f -o /dev/null -e inject=sync_file_range:delay_enter=100000 agentjail snapshot subject'
	touch "$HOME_OF"/memory/*
	says 'Reading: 10 of 10 files' script -qec "$slowly" /dev/null
	touch "$HOME_OF"/memory/*
	omits files sh -c "$slowly"
}

@test "a removed account's history is set aside, and is not its successor's" {
	add_agent brief
	printf '[account brief]\nstate = .\n' >>"$POLICY"
	local earlier
	earlier=$(agentjail snapshot --json brief | jq -r '.commit[:12]')
	says "$earlier" agentjail history brief
	agentjail remove brief
	git --git-dir="$(echo "$WORK"/.removed/brief/*/brief.git)" cat-file -e HEAD:.profile
	agentjail add brief --key "$KEY"
	omits "$earlier" agentjail history brief
}
