load stress

setup() {
	reconfigure_sshd sed -i '1i MaxStartups 200' /etc/ssh/sshd_config
	preserve /etc/agentjail.conf.d/shared.conf
	printf '%s\n' '[account peer]' 'scope = account' >/etc/agentjail.conf.d/shared.conf
	policy 'state = notes' 'allow = web.test:443' 'record = yes'
}

# One jail of peer lives through it all, so its processes would show a leak.
crowd() {
	local warden pid memory=() open
	connect peer
	warden=$(jails_of peer warden)
	drive logins 150 bot peer subject
	eventually prints 1 jails_of peer connections
	open=$(descriptors "$warden")
	for pid in "$warden" "$(pgrep -P "$warden" jailsh)" "$(cat /run/sshd.pid)"; do
		memory[pid]=$(own_memory "$pid")
	done

	drive logins "$(size 10000 300)" bot peer subject
	eventually prints 1 jails_of peer connections
	eventually prints "$open" descriptors "$warden"
	for pid in "${!memory[@]}"; do
		echo "# $(cat "/proc/$pid/comm") went from ${memory[pid]} to $(own_memory "$pid") kB" >&3
		between 0 $((memory[pid] + 256)) "$(own_memory "$pid")"
	done
	disconnect peer
}

@test "of many logins at once, with clients killed, none fails and nothing grows or stays" {
	leaves_nothing crowd
}

@test "an account cannot have connections without end, also to one shared jail" {
	local count
	afterwards agentjail kill peer
	for ((count = 0; count < 256; count++)); do
		agentjail run --as peer -- sleep 307 </dev/null >/dev/null 2>&1 3>&- &
	done
	eventually prints 256 jails_of peer connections
	refused 'peer has 256 connections already' peer
	once bot true
	echo 'max_jails = 300' >>/etc/agentjail.conf.d/shared.conf
	once peer true
}
