# nesting = yes under the MAC policy and real limits. tests/ssh has the details.
load mac

@test "bubblewrap works, with a /proc and a /dev of its own" {
	policy 'nesting = yes'
	prints '/proc/1 /proc/2' as subject "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --bind ~ ~ \
		sh -c 'touch /tmp/file ~/file && echo /proc/[0-9]*'"
	prints '' denials
	says 'a file that all else allows cannot be read' agentjail verify subject
}

@test "the MAC policy alone refuses an overlay" {
	local mount='mkdir -p layers && cd layers && mkdir -p lower upper work top &&
		unshare -Urm mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none top'
	modprobe overlay
	policy 'nesting = yes'
	once alice "$mount"
	exits 32 as subject "$mount"
	says mount denials
}

@test "an inner tmpfs and inner processes count towards the limits" {
	policy 'nesting = yes' 'memory = 64M' 'tasks = 16'
	fails 'limit reached: tasks = 16' as subject 'unshare -Urpf probe forks 30 1'
	fails 'limit reached: memory = 64M' as subject "unshare -Urm sh -c 'mount -t tmpfs none /tmp && exec dd if=/dev/zero of=/tmp/big bs=1M count=100'"
}
