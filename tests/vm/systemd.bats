load ../ssh/helpers

@test "a jail is a delegated scope in its account's slice, and systemd shows it" {
	connect bot
	local scope
	scope=agentjail-$(jails_of bot).scope
	prints $'ActiveState=active\nDelegate=yes\nSlice=agentjail-bot.slice' \
		sort <(systemctl show -p Slice -p Delegate -p ActiveState "$scope")
	says 'Jail of bot' systemctl status --no-pager "$scope"
	says "$scope" systemd-cgls --no-pager -u agentjail.slice
	prints 20 cat /sys/fs/cgroup/agentjail.slice/cpu.weight
}

@test "a name with a dash, a dot and an @ gets one slice, directly under agentjail.slice" {
	local name=ci-bot.2@example
	add_agent $name
	connect $name
	equal '/sys/fs/cgroup/agentjail.slice/agentjail-ci\x2dbot.2\x40example.slice' "$(dirname "$(cgroup_of $name)")"
	prints $name as $name id -un
}

@test "a jail and its limits survive daemon-reload and a restart of sshd" {
	policy 'memory = 100M' 'tasks = 50' 'cpu = 150%' 'io = 5M/s' 'account_tasks = 70'
	as subject 'echo kept >/tmp/file'
	local cgroup before
	cgroup=$(cgroup_of subject)
	before=$(cat "$cgroup"/{memory.max,memory.swap.max,pids.max,cpu.max,io.max,../pids.max})
	contains $'104857600\n0\n50\n150000 100000\n' "$before"
	systemctl daemon-reload
	systemctl restart ssh
	prints "$before" cat "$cgroup"/{memory.max,memory.swap.max,pids.max,cpu.max,io.max,../pids.max}
	prints kept as subject cat /tmp/file
}

@test "systemctl stop ends a jail" {
	policy
	connect subject
	systemctl stop "agentjail-$(jails_of subject).scope"
	eventually has_no_jail subject
	exits 1 pgrep -u subject
	omits 'timed out' journalctl -u 'agentjail-*.scope'
}

@test "systemd keeps a unit for each live jail, and none for those that have ended" {
	units_are_the_jails() {
		[ "$(systemctl list-units --all --plain --no-legend 'agentjail-*.scope' | cut -d' ' -f1 | sort)" = \
			"$(agentjail list --json | jq -r '"agentjail-\(.[].jail).scope"' | sort)" ]
	}
	connect bot
	contains "$(jails_of bot)" "$(systemctl list-units 'agentjail-*.scope')"
	for _ in 1 2 3; do agentjail run --as peer -- true; done
	eventually units_are_the_jails
}

@test "an agent gets no user manager, even with lingering on" {
	connect alice
	connect bot
	prints active systemctl is-active "user@$(id -u alice)"
	afterwards loginctl disable-linger bot
	loginctl enable-linger bot || true
	fails masked systemctl start "user@$(id -u bot)"
	exits 1 pgrep -u bot -x systemd
	omits bot loginctl list-sessions
}

@test "an agent's cron and at jobs never run, while a person's do" {
	local user
	afterwards rm -f /etc/cron.d/test /tmp/{cron,at}-{alice,bot}
	afterwards find /var/spool/cron/atjobs -user bot -delete
	# Debian's SELinux policy lets nobody use at, which would hide whether PAM refuses the agent.
	without_selinux
	for user in bot alice; do
		echo "@reboot $user touch /tmp/cron-$user" >>/etc/cron.d/test
		SHELL=/bin/sh setpriv --reuid $user --regid $user --init-groups env -C /tmp at now <<<"touch /tmp/at-$user"
	done
	rm /run/crond.reboot
	systemctl restart cron
	eventually test -e /tmp/cron-alice -a -e /tmp/at-alice
	eventually says 'Authentication failure' journalctl -q -t cron -t CRON
	eventually says 'Authentication failure' journalctl -q -t atd
	prints '' find /tmp -maxdepth 1 -name '*-bot'
}
