# Not for Debian 12, whose Node does not know cgroup v2.
load ../ssh/helpers

@test "Node sizes itself by the jail's memory and CPU limits" {
	local ask='node -p "[process.constrainedMemory(), os.availableParallelism()].join()"'
	contains ,2 "$(as alice "$ask")"
	policy 'memory = 300M' 'cpu = 100%'
	prints 314572800,1 as subject "$ask"
}
