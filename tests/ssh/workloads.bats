# The light workloads. tests/tools has the others.
load helpers

@test "in a jail: bash and coreutils" {
	workload coreutils
}

@test "in a jail: ordinary system calls" {
	workload everyday
}

@test "in a jail: gcc and make" {
	workload gcc-make
}

@test "in a jail: git" {
	workload git
}

@test "in a jail: ps and its kin" {
	workload procps
}

@test "in a jail: Python" {
	workload python
}

@test "in a jail: rsync" {
	workload rsync
}

@test "in a jail: sftp-server" {
	workload sftp
}

@test "in a jail: a Python script" {
	workload single
}

@test "in a jail: tar, gzip and xz" {
	workload tar
}

@test "in a jail: unpacking another user's archive" {
	workload tar-owner
}

@test "in a jail: tmux" {
	workload tmux
}

@test "strict is enough for the coreutils workload" {
	policy 'profile = strict' "$(cp --version | grep -q uutils && echo allow_syscalls = socketpair recvfrom rt_sigtimedwait fchown fgetxattr fsetxattr)"
	mkdir "$WORK/subject/workloads"
	cp /src/tests/workloads/* "$WORK/subject/workloads"
	workload coreutils subject
}
