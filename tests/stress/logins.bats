load stress

setup() {
	reconfigure_sshd sed -i '1i MaxStartups 200' /etc/ssh/sshd_config
	preserve /etc/agentjail.conf.d/shared.conf
	printf '%s\n' '[account peer]' 'scope = account' >/etc/agentjail.conf.d/shared.conf
	policy 'state = notes' 'allow = web.test:443' 'record = yes'
}

# One jail of peer lives through it all, so its processes would show a leak.
crowd() {
	local monitor pid memory=() open
	afterwards disconnect peer
	connect peer
	monitor=$(jails_of peer monitor)
	drive logins 150 bot peer subject
	eventually prints 1 jails_of peer connections
	open=$(descriptors "$monitor")
	for pid in "$monitor" "$(jails_of peer warden)" "$(pgrep -P "$monitor" jailsh)" "$(cat /run/sshd.pid)"; do
		memory[pid]=$(own_memory "$pid")
	done

	drive logins "$(size 10000 300)" bot peer subject
	eventually prints 1 jails_of peer connections
	eventually prints "$open" descriptors "$monitor"
	for pid in "${!memory[@]}"; do
		echo "# $(cat "/proc/$pid/comm") went from ${memory[pid]} to $(own_memory "$pid") kB" >&3
		between 0 $((memory[pid] + 256)) "$(own_memory "$pid")"
	done
	disconnect peer
}

@test "of many logins at once, with clients killed, none fails and nothing grows or stays" {
	leaves_nothing crowd
}

# hold COUNT: connections of peer that stay.
hold() {
	local count
	for ((count = 0; count < $1; count++)); do
		agentjail run --as peer -- sleep 307 </dev/null >>"$BATS_TEST_TMPDIR/said" 2>&1 3>&- &
	done
}

# unaccepted JAIL: state 02 is a connection that has not been accepted.
unaccepted() {
	grep -cE " 02 +0 /run/agentjail/jails/$1$" /proc/net/unix
}

@test "an account cannot have connections without end, also to one shared jail, and all at once" {
	local jail monitor
	afterwards agentjail kill peer
	hold 250
	eventually prints 250 pgrep -cxf 'sleep 307'
	jail=$(jails_of peer) monitor=$(jails_of peer monitor)
	# So that each of the next finds room, before any of them is counted.
	kill -STOP "$monitor"
	hold 10
	eventually prints 10 unaccepted "$jail"
	kill -CONT "$monitor"
	eventually prints 4 grep -c 'peer has 256 connections already' "$BATS_TEST_TMPDIR/said"
	prints 256 jails_of peer connections
	refused 'peer has 256 connections already' peer
	once bot true
	echo 'max_jails = 300' >>/etc/agentjail.conf.d/shared.conf
	# With no command, since the jail has no channel left.
	ssh -S none -fN peer@host </dev/null >/dev/null 2>&1 3>&- 4>&-
	eventually prints 257 jails_of peer connections
}
