# One layer refuses what all the others allow. tests/vm has the same for AppArmor and SELinux.
load ../helpers

# The agent in its own jail, with its namespaces, root and ids, and under its AppArmor profile.
without_landlock_or_seccomp() {
	local -a label=()
	[ "$(mac)" != AppArmor ] || label=(sh -c 'echo exec agentjail >/proc/self/attr/exec && exec "$@"' -)
	nsenter -t "$(pgrep -P "$(jails_of bot warden)")" -a -S "$(id -u bot)" -G "$(id -g bot)" "${label[@]}" "$@"
}

@test "Landlock alone keeps a world-writable directory shut" {
	local canary=/run/agentjail/landlock-canary
	prints "$(as bot stat -c "'%a %U %m'" /tmp)" as bot stat -c "'%a %U %m'" $canary
	[ "$(mac)" != SELinux ] || prints "$(as bot stat -c %C /tmp)" as bot stat -c %C $canary
	as bot touch /tmp/file
	fails 'Permission denied' as bot touch $canary/file
	without_landlock_or_seccomp touch $canary/file
}

@test "seccomp alone keeps a process from reading its own memory through the kernel" {
	local call=process_vm_readv,0,0,0,0,0,0
	prints "$call ENOSYS" as bot probe calls $call
	prints "$call ok" without_landlock_or_seccomp probe calls $call
	policy 'allow_syscalls = process_vm_readv'
	prints "$call ok" as subject probe calls $call
}
