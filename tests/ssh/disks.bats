# An agent cannot fill the host's disk, and can be stopped when something else has.
load helpers

STATE=/var/lib/agentjail

# small_disk DIR SIZE: a tmpfs in its place, with what it holds.
small_disk() {
	local copy
	copy=$(mktemp -d -p "$BATS_TEST_TMPDIR")
	cp -a "$1/." "$copy"
	afterwards umount -l "$1"
	mount -t tmpfs -o "size=$2,nr_inodes=20000" none "$1"
	cp -a "$copy/." "$1"
}

# free_percent DIR [-i]
free_percent() {
	echo $((100 - $(df --output="${2:+i}pcent" "$1" | tr -dc 0-9)))
}

@test "an agent that writes without end is stopped well before the disk is full, and can clear up" {
	afterwards disconnect subject
	small_disk "$WORK/subject" 800M
	fails "the host's disk is nearly full" once subject 'cat /dev/zero >large'
	between 13 25 "$(free_percent "$WORK/subject")"
	eventually prints host_disk last_event jail_end .reason
	once subject 'rm large && head -c 100M /dev/zero >small'
}

@test "so is one that makes files without end, in a share" {
	make_share
	small_disk "$SHARE" 800M
	policy "write = $SHARE"
	fails "the host's disk is nearly full" once subject "cd $SHARE && for ((i = 0; ; i++)); do : >\$i; done"
	between 10 25 "$(free_percent "$SHARE" -i)"
}

@test "so is one that fills a filesystem within a share" {
	make_share
	mkdir "$SHARE"/inner
	small_disk "$SHARE"/inner 800M
	chmod 777 "$SHARE"/inner
	policy "write = $SHARE"
	fails "the host's disk is nearly full" once subject "cat /dev/zero >$SHARE/inner/large"
	between 10 25 "$(free_percent "$SHARE"/inner)"
}

@test "a filesystem no longer counts once its grant has ended, or its share has gone" {
	make_share
	small_disk "$SHARE" 100M
	default_lifetime "may_request = write:$SHARE auto"
	as subject agentjail request "write:$SHARE"
	fails 'No space' as subject fallocate -l 120M /tmp/large
	as subject agentjail release --all
	as subject fallocate -l 120M /tmp/large
	change "write = $SHARE"
	fails 'No space' as subject fallocate -l 120M /tmp/large
	umount "$SHARE"
	as subject fallocate -l 120M /tmp/large
}

@test "fallocate gets only what leaves the host its part, unless disk is unlimited" {
	small_disk "$WORK/subject" 400M
	fails 'No space' once subject fallocate -l 390M large
	once subject fallocate -l 200M large
	policy 'disk = unlimited'
	once subject fallocate -l 390M large
	policy
	refused 'is nearly full'
}

@test "freeze, kill, disable and remove work on a full disk" {
	add_agent doomed
	small_disk "$STATE" 4M
	small_disk /var/log/agentjail 1M
	policy '[account doomed]' 'disk = unlimited'
	connect doomed
	afterwards rm "$STATE/filler"
	exits 1 cp /dev/zero "$STATE/filler"
	exits 1 cp /dev/zero /var/log/agentjail/filler
	says 'Froze 1' agentjail freeze doomed
	says 'Disabled' agentjail disable doomed
	has_no_jail doomed
	rm /var/log/agentjail/filler
	refused 'is disabled' doomed
	agentjail enable doomed
	connect doomed
	says 'Ended 1' agentjail kill doomed
	connect doomed
	says 'Locked' agentjail remove doomed
	has_no_jail doomed
	exits 255 once doomed true
}

@test "and behind held locks" {
	local lock
	add_agent doomed
	connect doomed
	connect peer
	connect subject
	for lock in /run/agentjail/lock "$STATE/lock"; do
		flock -F "$lock" sleep 100 3>&- &
		afterwards kill $!
		eventually exits 1 flock -n "$lock" true
	done
	says 'Froze 1' agentjail freeze subject
	says 'Ended 1' agentjail kill subject
	UNDO+=('agentjail enable peer')
	says 'Disabled' agentjail disable peer
	says 'Locked' agentjail remove doomed
	prints '' find /sys/fs/cgroup/agentjail.slice -name '*.scope'
}

@test "purge crosses no mount, and keeps a drop-in that we did not write" {
	make_share
	echo kept >"$SHARE/file"
	add_agent doomed
	mkdir "$WORK/doomed/data"
	mount --bind "$SHARE" "$WORK/doomed/data"
	preserve /etc/agentjail.conf.d/account-doomed.conf
	printf '[account doomed]\ntasks = 99\n' >/etc/agentjail.conf.d/account-doomed.conf
	fails "something is mounted at $WORK/doomed/data" agentjail remove --purge doomed
	umount "$WORK/doomed/data"
	says 'take [account doomed] out' agentjail remove --purge doomed
	prints kept cat "$SHARE/file"
	says 'tasks = 99' cat /etc/agentjail.conf.d/account-doomed.conf
	add_agent chosen --profile strict
	agentjail remove --purge chosen
	exits 1 test -e /etc/agentjail.conf.d/account-chosen.conf
}

@test "a home with a mount in it is not adopted" {
	make_share
	afterwards userdel -r old
	useradd -m old
	mkdir /home/old/data
	afterwards umount /home/old/data
	mount --bind "$SHARE" /home/old/data
	fails 'something is mounted at /home/old/data' agentjail add old --adopt --key "$KEY"
}

@test "by default, all agents leave the host half of its tasks, and one account leaves room for others" {
	local most
	value() { agentjail show --json subject | jq ".settings.$1.value"; }
	most=$(sort -n /proc/sys/kernel/{pid_max,threads-max} | head -n 1)
	prints $((most / 2)) value total_tasks
	prints $((most / 4)) value account_tasks
	policy 'memory = 1G' '[defaults]' 'total_memory = 3G'
	prints $((2 << 30)) value account_memory
	policy 'memory = 1G' 'may_request = memory:3G ask' '[defaults]' 'total_memory = 3G'
	prints $((3 << 30)) value account_memory
}
