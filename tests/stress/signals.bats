load stress

setup() {
	rich_policy
}

@test "whichever process is killed, and when, nothing runs outside a jail, hangs or stays" {
	leaves_nothing drive signals kill "$(size 1500 150)"
}

@test "whichever process is stopped, and when, others are served, and it can go on" {
	leaves_nothing drive signals stop "$(size 300 20)"
}

# stopped_for_good ACCOUNT PROCESS CALL: a login, which is to be refused.
stopped_for_good() {
	local proxy
	proxy="tamper $BATS_TEST_TMPDIR/$1.pid $2 $3 1 stop $(command -v sshd) -i"
	fails 'the jail was not ready after 50 seconds' once "$1" -o "ProxyCommand=$proxy" echo ran
}

all_give_up() {
	local each logins=()
	stopped_for_good bot agentjail-build pivot_root &
	logins+=($!)
	stopped_for_good peer init pivot_root &
	logins+=($!)
	stopped_for_good subject agentjail-keeper pivot_root &
	logins+=($!)
	for each in "${logins[@]}"; do wait "$each"; done
	# Only this one has nobody above it.
	kill -CONT "$(cat "$BATS_TEST_TMPDIR/bot.pid")"
}

@test "a login gives up on a process that stays stopped" {
	leaves_nothing all_give_up
}

# The mount helper is the child of the builder that makes the devices.
kill_builder_over_stopped_child() {
	local log=$BATS_TEST_TMPDIR/pid calls=$BATS_TEST_TMPDIR/calls helper child
	once bot -o "ProxyCommand=tamper $calls - - 0 list $(command -v sshd) -i" true
	eventually grep -q '^agentjail-build\..* mknodat' "$calls"
	helper=$(awk '/^agentjail-build\..* mknodat/ { print $1; exit }' "$calls")
	fails 'login refused' once bot \
		-o "ProxyCommand=tamper $log $helper mknodat 1 stop $(command -v sshd) -i" echo ran &
	eventually grep -q . "$log"
	child=$(<"$log")
	eventually grep -q '^State:.T' "/proc/$child/status"
	kill -KILL "$(awk '/^PPid:/ { print $2 }' "/proc/$child/status")"
	eventually test ! -e "/proc/$child"
	wait $!
}

@test "a builder that is killed takes along the child that stages the root" {
	echo 'user = root' >>/etc/agentjail.conf.d/policy.conf
	leaves_nothing kill_builder_over_stopped_child
}
