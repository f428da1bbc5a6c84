# Grants, tools and learning under the MAC policy, systemd and real limits. tests/ssh has the details.
load mac
load ../ssh/far

@test "a path, a host and a system call are denied, granted and denied again, and holders go" {
	make_share
	mkdir -m 777 "$SHARE"/{dir,dir/hidden}
	touch "$SHARE"/dir/hidden-file
	policy "may_request = write:$SHARE auto" "hide = $SHARE/dir/hidden $SHARE/dir/hidden-file" \
		'may_request = net:web.test:* auto' 'may_request = syscall:kcmp auto'
	local try="touch $SHARE/dir/file && echo path; cat </dev/tcp/web.test/25; probe calls kcmp"
	prints 'kcmp ENOSYS' as subject "$try"
	as subject "for grant in write:$SHARE/dir net:web.test:7-25 syscall:kcmp; do agentjail request \$grant; done"
	prints $'path\nhello from 44.128.0.2\nkcmp ESRCH' as subject "$try; ! ls $SHARE/dir/hidden && ! cat $SHARE/dir/hidden-file"
	as subject "cd $SHARE/dir; sleep 3014 >/dev/null 2>&1 &"
	as subject 'exec 5<>/dev/tcp/web.test/7; echo up >&5; cat <&5' >"$BATS_TEST_TMPDIR/held" 2>&1 &
	eventually grep -q up "$BATS_TEST_TMPDIR/held"
	as subject agentjail release --all
	exits 1 wait $!
	exits 1 pgrep -f '^sleep 3014'
	prints 'kcmp ENOSYS' as subject "$try"
	prints '' denials
}

@test "memory, tasks and cpu are raised, stay so across daemon-reload, and come down on what holds more" {
	policy 'memory = 64M' 'tasks = 16' 'cpu = 100%' 'may_request = memory:256M auto' 'may_request = tasks:64 auto' \
		'may_request = cpu:200% auto'
	fails 'limit reached: memory = 64M' as subject probe hog 100 0
	says 'agentjail request memory:256M' as subject agentjail why
	fails 'limit reached: tasks = 16' as subject 'probe forks 30 1; status=$?; pkill probe; exit $status'
	eventually as subject 'agentjail request memory:200M && agentjail request tasks:64 && agentjail request cpu:150%'
	systemctl daemon-reload
	prints '150000 100000' cat "$(cgroup_of subject)/cpu.max"
	prints 30 as subject probe forks 30 0
	as subject probe hog 100 300 >"$BATS_TEST_TMPDIR/hog" 2>&1 &
	eventually grep -q ok "$BATS_TEST_TMPDIR/hog"
	as subject agentjail release --all
	exits 255 wait $!
	prints $'67108864\n16\n100000 100000' cat "$(cgroup_of subject)"/{memory,pids,cpu}.max
	prints '' denials
}

@test "an approver decides through the shipped sudoers rule and can do nothing else, and notify and a tool run" {
	afterwards rm /etc/sudoers.d/agentjail /usr/local/bin/{tell,deploy} /tmp/told
	afterwards groupdel agentjail-approvers
	groupadd -U alice agentjail-approvers
	install -m 440 /usr/local/share/agentjail/sudoers /etc/sudoers.d/agentjail
	printf '#!/bin/sh\ncat >/tmp/told\n' >/usr/local/bin/tell
	printf '#!/bin/bash\necho "$1" >/dev/stderr; cat </dev/tcp/web.test/25\n' >/usr/local/bin/deploy
	chmod 755 /usr/local/bin/{tell,deploy}
	policy 'notify = /usr/local/bin/tell' 'tools = deploy' 'profile = sealed' \
		'[tool deploy]' 'exec = /usr/local/bin/deploy' 'args = v2' 'confirm = yes' 'allow = web.test:25'
	fails 'sudo: ' runuser -u alice -- sudo -n /usr/local/bin/agentjail kill --all
	ask subject agentjail tool deploy v2
	eventually grep -q "$ID" /tmp/told
	says 'tool:deploy v2' runuser -u alice -- sudo -n /usr/local/bin/agentjail requests
	runuser -u alice -- sudo -n /usr/local/bin/agentjail approve "$ID"
	answered 0 'hello from 44.128.0.2'
	prints alice last_event request_end .admin
	prints '' denials
}

@test "learning works under the MAC policy" {
	afterwards agentjail learn --purge subject
	policy 'mode = learn'
	as subject 'probe calls kcmp; test ! -e /etc/fstab'
	says 'allow_syscalls = kcmp' agentjail learn subject
	says '# read = /etc/fstab' agentjail learn subject
	prints '' denials
}

@test "an account with a sudoers rule is not adopted" {
	afterwards userdel -r trusted
	afterwards rm /etc/sudoers.d/trusted
	useradd -m trusted
	echo 'trusted ALL = (root) /usr/bin/true' >/etc/sudoers.d/trusted
	fails sudo agentjail add trusted --adopt --key "$KEY"
}

@test "swap and io are raised, and come down again" {
	local hold='probe hog 100 0' limits
	afterwards rm /swap
	afterwards swapoff /swap
	fallocate -l 256M /swap && chmod 600 /swap && mkswap /swap && swapon /swap
	policy 'memory = 64M' 'swap = 0' 'io = 1M/s' 'may_request = swap:128M auto' 'may_request = io:64M/s auto'
	fails 'limit reached: memory = 64M' as subject "$hold"
	limits=$(cgroup_of subject)
	as subject 'agentjail request swap:128M && agentjail request io:64M/s'
	systemctl daemon-reload
	says 'rbps=67108864 wbps=67108864' cat "$limits/io.max"
	prints ok as subject "$hold"
	fails 'may_request' as subject agentjail request swap:1G
	as subject agentjail release --all
	says 'rbps=1048576 wbps=1048576' cat "$limits/io.max"
	fails 'limit reached: memory = 64M' as subject "$hold"
	prints '' denials
}
