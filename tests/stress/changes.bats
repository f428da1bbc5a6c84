# One jail that lives on, while the policy and the host change under it.
load stress

setup() {
	default_lifetime
	make_share
	mkdir -m 777 "$SHARE"/{steady,left,right}
	echo secret | tee "$SHARE"/{steady,left,right}/.env
	echo plain | tee "$SHARE"/{steady,left,right}/file
}

# take SIDE
take() {
	printf '%s\n' '[account subject]' "write = $SHARE/steady $SHARE/$1" "hide = $SHARE/*/.env" \
		"env = SIDE=$1" "allow = $1.test:443" >"$POLICY.new"
	mv "$POLICY.new" "$POLICY"
	agentjail reload subject >/dev/null
}

# keep NAME COMMAND...: until calm_down, with its output in the file NAME.
keep() {
	until [ -e "$BATS_TEST_TMPDIR/calm" ]; do "${@:2}" </dev/null || echo "failed with $?"; done \
		>"$BATS_TEST_TMPDIR/$1" 2>&1 3>&- &
	BUSY+=($!)
	afterwards touch "$BATS_TEST_TMPDIR/calm"
}

calm_down() {
	touch "$BATS_TEST_TMPDIR/calm"
	wait "${BUSY[@]}"
}

# kept NAME: the different lines.
kept() {
	sort -u "$BATS_TEST_TMPDIR/$1"
}

@test "under load, each reload holds when it returns, and harms nothing that it does not take" {
	local jail round sides=(left right)
	take left
	jail=$(as subject agentjail status --json | jq -r .jail)
	keep commands as subject "cd $SHARE/steady && cat file && mkdir d\$\$ && rmdir d\$\$ && ! cat .env 2>/dev/null"
	keep logins once subject "cat $SHARE/steady/file"
	keep polls as subject "for n in {1..50}; do cat $SHARE/*/{.env,file}; done 2>/dev/null; true"
	keep people once alice echo hello
	for ((round = 1; round <= $(size 200 15); round++)); do
		take "${sides[round % 2]}"
		prints "${sides[round % 2]} $SHARE/${sides[round % 2]}/file" \
			as subject "echo \$SIDE \$(ls $SHARE/{left,right}/file 2>/dev/null)"
	done
	calm_down
	prints plain kept commands
	prints plain kept logins
	prints hello kept people
	says plain kept polls
	omits secret kept polls
	prints "$jail" jails_of subject
}

# upset NUMBER: what hosts do to a shared directory. Each state has a hidden file and a marked one.
upset() {
	local dir=$SHARE/left fresh=$SHARE/fresh$1
	mkdir -m 777 "$fresh"
	((RANDOM % 4)) || mount -t ramfs -o mode=777 none "$fresh"
	echo secret >"$fresh/.env"
	echo "plain $1" >"$fresh/file"
	if mountpoint -q "$fresh" || ((RANDOM % 3 == 0)); then
		mount --bind "$fresh" "$dir"
		! mountpoint -q "$fresh" || umount "$fresh"
		return
	fi
	while mountpoint -q "$dir"; do umount -l "$dir"; done
	mv "$dir" "$SHARE/old$1"
	case $((RANDOM % 3)) in
	0) rm -rf "$SHARE/old$1" || true ;;
	1) ln -s /etc "$dir" && sleep 0.0$((RANDOM % 10)) && rm "$dir" ;;
	esac
	mv -T "$fresh" "$dir"
}

@test "a polling agent never reads a hidden file while its share is replaced, mounted and removed" {
	local access jail round
	RANDOM=1
	afterwards sh -c "while umount -l $SHARE/left; do :; done"
	for access in read write; do
		policy "$access = $SHARE/left" "hide = $SHARE/left/.env"
		jail=$(as subject agentjail status --json | jq -r .jail)
		as subject "(until [ -e /tmp/stop ]; do for f in $SHARE/left/{.env,file,shadow,passwd}; do
			read -r line _ <\$f && echo \$line; done; done | uniq) </dev/null >seen 2>/dev/null &"
		for ((round = 0; round < $(size 300 20); round++)); do
			upset "$access$round"
			((RANDOM % 3)) || prints "plain $access$round" as subject cat "$SHARE/left/file"
		done
		as subject "touch $SHARE/left/written /tmp/stop; until [ -s seen ]; do sleep 0.1; done"
		[ $access = read ] || test -e "$SHARE/left/written"
		prints plain cat "$WORK/subject/seen"
		prints "$jail" jails_of subject
		once alice true
	done
}

# The audit log lets an account run some 20,000 commands at once, and the rest only over days.
renew_budget() {
	: >/run/agentjail/budgets/subject
	sleep 10
}

# age COMMANDS RELOADS
age() {
	local commands round sides=(left right)
	seq "$1" | xargs -P 3 -I{} ssh -n -S "$(socket_of subject)" subject@host "cat $SHARE/steady/file" \
		>"$BATS_TEST_TMPDIR/ran" 3>&- &
	commands=$!
	for ((round = 1; round <= $2; round++)); do take "${sides[round % 2]}"; done
	wait $commands
	prints "$1" grep -cx plain "$BATS_TEST_TMPDIR/ran"
}

holdings() {
	local pid
	for pid; do descriptors "$pid"; done
	as subject 'wc -l </proc/self/mountinfo; ls /proc | grep -c "^[0-9]"'
	find "$(cgroup_of subject)" -type d | wc -l
}

@test "a jail does not grow with its commands and reloads" {
	local monitor held pid memory=()
	take left
	connect subject
	age 300 20
	monitor=$(jails_of subject monitor)
	for pid in "$monitor" $(pgrep -P "$monitor" 'jailsh|agentjail-(warde|cover)'); do
		memory[pid]=$(own_memory "$pid")
	done
	equal 4 ${#memory[@]}
	held=$(holdings "${!memory[@]}")

	keep budget renew_budget
	age "$(size 100000 1000)" "$(size 1000 20)"
	calm_down
	eventually prints "$held" holdings "${!memory[@]}"
	for pid in "${!memory[@]}"; do
		echo "# $(cat "/proc/$pid/comm") went from ${memory[pid]} to $(own_memory "$pid") kB" >&3
		between 0 $((memory[pid] + 256)) "$(own_memory "$pid")"
	done
}
