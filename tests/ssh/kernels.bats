# What we say on hosts that cannot hold a jail. strace answers for a kernel that is not this one.
load helpers

answering() {
	strace -o /dev/null -e "inject=$1" "${@:2}"
}

@test "a kernel that is too old is called so, whatever its version says" {
	for command in doctor check; do
		fails 'this kernel is too old' answering seccomp:error=EINVAL agentjail $command
		omits 'too old' agentjail $command
	done
	withholds 'add landlock' answering seccomp:error=EINVAL agentjail doctor
}

@test "an unprivileged container is called so" {
	fails 'unprivileged container' unshare --user --map-root-user agentjail doctor
	fails 'unprivileged container' setpriv --bounding-set -sys_admin agentjail doctor
	withholds 'present: all eight' setpriv --bounding-set -sys_admin agentjail doctor
}

@test "a Landlock that lacks the scopes of its ABI is used without them" {
	needs_landlock_abi 6
	says 'present: ABI 5' sh -c 'strace -o /dev/null -e inject=landlock_create_ruleset:error=EINVAL:when=2 agentjail doctor; :'
	omits 'present: ABI 5' agentjail doctor
}

@test "a build without the kernel watch says what it lacks" {
	local data=/usr/local/share/agentjail
	afterwards mv $data/aside $data/watch.bpf.o
	mv $data/watch.bpf.o $data/aside
	says 'libbpf 1.0' agentjail doctor
	policy 'watch = yes'
	fails 'libbpf 1.0' agentjail check
	refused 'libbpf 1.0'
}

@test "an agent logs in with ExposeAuthInfo, for which the vestibule has no room" {
	reconfigure_sshd sed -i '1i ExposeAuthInfo yes' /etc/ssh/sshd_config
	says publickey once alice 'cat $SSH_USER_AUTH'
	prints agentjail once bot 'uname -n; echo -n $SSH_USER_AUTH'
}
