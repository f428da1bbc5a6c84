load ../ssh/helpers

@test "in a jail: Ansible" {
	workload ansible
}

@test "in a jail: Rust" {
	workload cargo
}

@test "in a jail: headless Chromium" {
	workload chromium
}

@test "in a jail: Go" {
	workload go
}

@test "in a jail: HTTPS with curl" {
	workload https
}

@test "in a jail: Node's list of interfaces" {
	workload interfaces
}

@test "in a jail: Java" {
	workload java
}

@test "in a jail: Node and npm" {
	workload node-npm
}

@test "in a jail: PostgreSQL" {
	workload postgres
}

@test "in a jail: vim and less" {
	workload pty
}

@test "in a jail: venv and pip" {
	workload python-venv
}

@test "in a jail: Redis" {
	workload redis
}

@test "in a jail: ripgrep, jq and SQLite" {
	workload search
}

@test "under the debug profile: AddressSanitizer" {
	policy 'profile = debug'
	workload asan subject
}

@test "under the debug profile: gdb" {
	policy 'profile = debug'
	workload gdb subject
}

@test "under the debug profile: strace" {
	policy 'profile = debug'
	workload strace subject
}
