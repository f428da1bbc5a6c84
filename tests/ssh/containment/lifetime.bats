load ../helpers

# Starts a jail of subject with a detached process in it, and sets $monitor and $cgroup.
setup() {
	mounts=$(cat /proc/self/mountinfo)
	afterwards disconnect subject
	as subject 'echo kept >work; echo gone >/tmp/work; setsid nohup sleep 303 >/dev/null 2>&1 &'
	eventually pgrep -f '^sleep 303'
	monitor=$(jails_of subject monitor)
	cgroup=$(cgroup_of subject)
	[ -d "$cgroup" ]
}

no_process_is_left() {
	! pgrep -f '^sleep 303' && ! pgrep -u subject && ! grep -qs '^State:.[^Z]' "/proc/$monitor/status"
}

nothing_is_left() {
	eventually no_process_is_left
	prints '' jails_of subject
	eventually test ! -e "$cgroup"
	has_no_jail subject
	equal "$mounts" "$(cat /proc/self/mountinfo)"
	eventually prints "$1" last_event jail_end .reason
	prints $'kept\nno' once subject 'cat work; test -e /tmp/work || echo no'
}

@test "logging out leaves nothing but the workspace" {
	disconnect subject
	nothing_is_left logout
}

@test "kill -9 of the monitor leaves nothing but the workspace" {
	kill -KILL "$monitor"
	nothing_is_left warden_died
}

@test "kill -9 of sshd's monitor leaves nothing but the workspace" {
	kill -KILL "$(ps -o ppid= -p "$(pgrep -u subject '^sshd')" | tr -d ' ')"
	nothing_is_left logout
}

@test "kill -9 of the jail's init leaves nothing but the workspace" {
	kill -KILL "$(pgrep -P "$monitor" jailsh)"
	nothing_is_left init_died
}

@test "agentjail kill leaves nothing but the workspace" {
	prints 'Ended 1 jail' agentjail kill "$(jails_of subject)"
	nothing_is_left killed
}
