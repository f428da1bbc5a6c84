# Real loads, which is why these run only in a guest.
load ../ssh/helpers

# counter FILE NAME, of subject's jail.
counter() {
	sed -n "s/^$2 //p" "$(cgroup_of subject)/$1"
}

others_can_log_in() {
	prints alice once alice id -un
	prints peer once peer id -un
}

was_logged() {
	eventually prints "$1" last_event limit .limit
}

@test "a fork bomb stops at tasks, while others log in" {
	policy 'tasks = 40' 'cpu = 20%'
	connect subject
	as subject 'bomb() { bomb | bomb & }; bomb 2>/dev/null; read -r line' < <(sleep 100 3>&-) 2>"$BATS_TEST_TMPDIR/said" 3>&- &
	afterwards agentjail kill subject
	eventually grep -q 'limit reached: tasks = 40' "$BATS_TEST_TMPDIR/said"
	others_can_log_in
	prints 40 cat "$(cgroup_of subject)/pids.peak"
	between 1 999999 "$(counter pids.events max)"
	was_logged tasks
}

@test "a memory hog is killed at memory, and the jail lives on" {
	prints ok as bot probe hog 100 0
	policy 'memory = 64M'
	prints ok as subject probe hog 30 0
	fails 'limit reached: memory = 64M: a process was killed' as subject probe hog 100 0
	between $((60 << 20)) $((65 << 20)) "$(cat "$(cgroup_of subject)/memory.peak")"
	equal 1 "$(counter memory.events oom_kill)"
	was_logged memory
	prints alive as subject echo alive
}

@test "a spinning CPU gets its share and no more, while others log in" {
	policy 'cpu = 20%'
	connect subject
	as subject 'timeout 6 sh -c "while :; do :; done"' 2>"$BATS_TEST_TMPDIR/said" &
	others_can_log_in
	exits 124 wait $!
	# The share is 20 ms of each period.
	between 15000 23000 $(($(counter cpu.stat usage_usec) / $(counter cpu.stat nr_periods)))
	contains 'limit reached: cpu = 20%' "$(cat "$BATS_TEST_TMPDIR/said")"
	was_logged cpu
}

@test "heavy writes are held to io" {
	policy 'io = 1M/s'
	afterwards rm "$WORK"/{bot,subject}/heavy
	local write='dd if=/dev/zero of=heavy bs=256k count=24 oflag=direct status=none'
	prints '' as bot "$write 2>&1"
	says 'limit reached: io = 1M/s' as subject "$write"
	contains "$(mountpoint -d /) rbps=1048576 wbps=1048576" "$(cat "$(cgroup_of subject)/io.max")"
	contains "$(mountpoint -d /) " "$(grep -E ' wbytes=6[0-9]{6} ' "$(cgroup_of subject)/io.stat")"
	# Time can only be longer than the kernel's throttle makes it.
	between 5000 999999 "$(last_event exit .duration_ms)"
	was_logged io
}

@test "account limits hold across an account's connections" {
	policy 'account_tasks = 40' 'account_memory = 100M' 'account_cpu = 150%'
	prints 25 as subject probe forks 25 100
	local slice
	slice=$(dirname "$(cgroup_of subject)")
	fails 'limit reached: account_tasks = 40' once subject probe forks 25 0
	prints 40 cat "$slice/pids.peak"
	prints '150000 100000' cat "$slice/cpu.max"
	as subject 'pkill probe; head -c 60M /dev/zero >/tmp/held'
	fails 'limit reached: account_memory = 100M' once subject probe hog 60 0
	was_logged account_memory
}

@test "total limits hold across all agents, and not for people" {
	disconnect bot
	disconnect peer
	afterwards once peer true
	policy '[defaults]' 'total_tasks = 40' 'total_memory = 100M'
	prints 25 as subject probe forks 25 100
	fails 'limit reached: total_tasks = 40' once peer probe forks 25 0
	prints 50 as alice probe forks 50 0
	as subject 'pkill probe; head -c 60M /dev/zero >/tmp/held'
	fails 'limit reached: total_memory = 100M' once peer probe hog 60 0
	prints ok as alice probe hog 120 0
}

@test "the built-in limits are in force, and outside them are the jail's monitor and sshd's" {
	connect bot
	local cgroup ram
	cgroup=$(cgroup_of bot)
	ram=$(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) >> 20))
	prints $'2048\n0' cat "$cgroup"/{pids.max,memory.swap.max}
	between $((ram / 4 - 1)) $((ram / 4 + 1)) $(($(cat "$cgroup/memory.max") >> 20))
	between $((ram * 3 / 4 - 1)) $((ram * 3 / 4 + 1)) $(($(cat "$cgroup/../../memory.max") >> 20))
	contains agentjail.slice "$(cat "/proc/$(pgrep -u bot ^sshd)/cgroup")"
	omits agentjail.slice cat "/proc/"{"$(jails_of bot monitor)",$(($(ps -o ppid= "$(pgrep -u bot ^sshd)")))}/cgroup
}

@test "max_jails, max_time and idle_timeout hold under systemd" {
	policy 'max_jails = 1' 'max_time = 12s'
	connect subject
	refused 'max_jails = 1'
	fails 'limit reached: max_time = 12s' as subject sleep 60
	policy 'idle_timeout = 4s'
	fails 'limit reached: idle_timeout = 4s' once subject -tt -- sleep 60
}

@test "verify finds a limit that the kernel does not hold" {
	afterwards systemctl set-property --runtime agentjail-subject.slice TasksMax=infinity
	policy 'account_tasks = 60' 'shell = /usr/local/bin/slow-shell'
	preserve /usr/local/bin/slow-shell
	printf '#!/bin/sh\nmkfifo ~/go && read -r _ <~/go; rm ~/go; exec /bin/sh "$@"\n' >/usr/local/bin/slow-shell
	chmod +x /usr/local/bin/slow-shell
	agentjail verify subject >"$BATS_TEST_TMPDIR/said" &
	eventually test -p "$WORK/subject/go"
	echo 61 >/sys/fs/cgroup/agentjail.slice/agentjail-subject.slice/pids.max
	echo >"$WORK/subject/go"
	exits 1 wait $!
	contains 'not true: the kernel holds account_tasks = 60' "$(cat "$BATS_TEST_TMPDIR/said")"
}
