# These change the guest for good, and so come last.
load ../ssh/helpers

@test "setup --storage moves the workspaces whole onto a filesystem with quotas" {
	says 'no quotas' agentjail doctor
	as bot 'mkdir -p old && head -c 1M /dev/urandom >old/file && sha256sum old/file >sum'
	fails 'under live jails' agentjail setup --storage 200M
	agentjail kill --all
	says Mounted agentjail setup --storage 200M
	rm -f "$(socket_of bot)" "$(socket_of peer)"
	says OK as bot sha256sum -c sum
	equal 10737418240 "$(as bot agentjail status --json | jq .policy.disk)"
	omits unbounded agentjail doctor
	says prjquota grep "$WORK" /etc/fstab
}

@test "disk is a hard limit in bytes and inodes, which the agent cannot lift" {
	mountpoint -q "$WORK" || { agentjail kill --all && agentjail setup --storage 200M; }
	local bytes='head -c 9M /dev/zero >big' inodes='mkdir many && cd many && seq 600 | xargs touch'
	as bot "$bytes && $inodes"
	policy 'disk = 8M'
	fails 'limit reached: disk = 8M' as subject "$bytes"
	between $((7 << 20)) $((8 << 20)) "$(stat -c %s "$WORK/subject/big")"
	prints disk last_event limit .limit
	fails 'Invalid argument' as subject 'chattr -p 0 big'
	fails 'Invalid argument' as subject 'chattr -P .'
	fails 'Disk quota exceeded' as subject "rm big && $inodes"
}
