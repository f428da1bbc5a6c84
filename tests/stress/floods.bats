# The benchmark measures how much a flood slows a neighbour.
load stress

# others_are_served_during KIND DENIAL
others_are_served_during() {
	local processes memory logged deadline
	policy 'allow = web.test:443'
	as subject 'cat >flood.py' </src/tests/stress/flood.py
	as subject "setsid python3 flood.py $1 >/dev/null 2>&1 &"
	denial_is "$2"
	processes=("$(jails_of subject monitor)" "$(jails_of subject warden)")
	memory=$(own_memory "${processes[@]}")
	logged=$(stat -c %s "$AUDIT")

	for ((deadline = SECONDS + $(size 20 2); SECONDS < deadline; )); do
		once alice true
		prints agentjail once bot uname -n
		exits 1 once peer agentjail why connect web.test:443
	done
	says flood.py pgrep -af "^python3 flood.py $1"
	between 0 $((memory + 512)) "$(own_memory "${processes[@]}")"
	between 0 $((logged + 2 ** 20)) "$(stat -c %s "$AUDIT")"
	prints 'Ended 1 jail' agentjail kill subject
	disconnect subject
}

@test "a jail that floods its warden's socket keeps nobody else out, and can be ended" {
	leaves_nothing others_are_served_during socket 'net:n0.test:443 not_requestable'
}

@test "a jail that floods its name server keeps nobody else out, and can be ended" {
	leaves_nothing others_are_served_during dns 'n0.test not_allowed'
}

@test "a jail that floods with denials keeps nobody else out, and can be ended" {
	leaves_nothing others_are_served_during denials 'process_vm_readv not_allowed'
}
