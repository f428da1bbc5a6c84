# A second kernel: runtime = gvisor, and a microVM in a jail.
load ../ssh/helpers
load ../ssh/far

RUNSC=/usr/local/bin/runsc

setup() {
	make_share
	afterwards rm -f $RUNSC
	install /opt/tools/gvisor/usr/bin/runsc $RUNSC
	policy 'runtime = gvisor'
}

@test "commands run on gVisor's kernel, in one sandbox, and verify says so" {
	says 'Starting gVisor' as subject dmesg
	withholds gVisor as bot dmesg
	as subject 'echo kept >note; sleep 3017 >/dev/null 2>&1 &'
	prints 'subject kept' echo "$(stat -c %U "$WORK/subject/note")" "$(cat "$WORK/subject/note")"
	as subject pgrep -xf "'sleep 3017'"
	exits 1 pgrep -xf 'sleep 3017'
	exits 7 as subject 'exit 7'
	prints 'in' as subject cat <<<'in'
	prints '' as subject ls -A /dev/shm
	says "its kernel is gVisor's" agentjail verify subject
}

@test "a signal reaches a command that has no terminal" {
	policy 'runtime = gvisor' 'scope = account'
	connect subject
	agentjail run --as subject -- sleep 3018 </dev/null 3>&- &
	eventually as subject pgrep -xf "'sleep 3018'"
	kill $!
	exits 143 wait $!
	eventually exits 1 as subject pgrep -xf "'sleep 3018'"
}

@test "eight first commands at once start one sandbox, and one that has died is started again" {
	connect subject
	local each all=()
	for each in {1..8}; do as subject "touch /dev/shm/$each" & all+=($!); done
	for each in "${all[@]}"; do wait "$each"; done
	prints '1 2 3 4 5 6 7 8' as subject 'cd /dev/shm && echo *'
	kill -KILL "$(pgrep -of '^runsc-sandbox')"
	eventually prints '' as subject ls /dev/shm
}

@test "a terminal, sftp, a forward and tmux work" {
	local said
	said=$(as subject -qtt -o SetEnv=TERM=dumb < <(printf '%s\n' 'test -t 0 && echo terminal $((6 * 7))' exit 3>&-))
	contains 'terminal 42' "$said"
	echo sent >"$BATS_TEST_TMPDIR/file"
	sftp -qb - -o ControlPath="$(socket_of subject)" subject@host <<<"put $BATS_TEST_TMPDIR/file"
	prints sent cat "$WORK/subject/file"
	as subject 'tmux new -d "probe serve 4120 hello; sleep 600"'
	eventually prints hello ssh -nS "$(socket_of subject)" -W localhost:4120 subject@host
	says '1 windows' as subject tmux ls
}

@test "shares, hosts, secrets and requests work, and the rest is denied" {
	mkdir -m 777 "$SHARE"/{data,out}
	echo text >"$SHARE"/data/file
	afterwards rm /etc/dummy-secret
	(umask 077 && echo hunter2hunter2 >/etc/dummy-secret)
	policy 'runtime = gvisor' "read = $SHARE/data" "write = $SHARE/out" 'waive = nested-write' \
		'allow = web.test:80' 'may_request = net:other.test:80 auto' 'secret = TOKEN /etc/dummy-secret'
	prints $'text\nserved\nhunter2hunter2' as subject "cat $SHARE/data/file && curl -sS http://web.test/ && echo \$TOKEN"
	as subject sleep 600 >/dev/null 2>&1 3>&- &
	eventually as subject pgrep -x sleep
	omits hunter2 ps -ewwo args
	as subject "cp /bin/true $SHARE/out && chmod 4755 $SHARE/out/true"
	prints 'subject 755' stat -c '%U %a' "$SHARE"/out/true
	fails 'Read-only' as subject touch "$SHARE"/data/new
	fails 'run: agentjail request net:other.test:80' as subject curl -sS http://other.test/
	prints served as subject 'agentjail request net:other.test:80 >/dev/null && curl -sS http://other.test/'
	says 'gives way to a new jail for: read = /opt' change 'runtime = gvisor' "read = $SHARE/data /opt" "write = $SHARE/out" 'waive = nested-write'
}

@test "what cannot work is refused by check, and a host without a suitable runsc refuses the login" {
	agentjail check
	for line in 'may_request = syscall:ptrace auto' "may_request = read:$SHARE ask" 'user = sudo' 'deny_syscalls = kill' 'mode = learn'; do
		policy 'runtime = gvisor' "$line"
		fails "$line cannot work with runtime = gvisor" agentjail check
	done
	policy 'runtime = gvisor'
	printf '#!/bin/sh\necho runsc version 0.0~20221219.0\n' >$RUNSC
	refused 'is too old for runtime = gvisor; install runsc 20240729'
	rm $RUNSC
	refused 'needs gVisor; install runsc'
	fails 'needs gVisor' agentjail check
}

@test "a microVM's network passes the jail's rules" {
	local vm=/opt/tools/microvm
	mkdir -p "$BATS_TEST_TMPDIR"/root && cd "$BATS_TEST_TMPDIR/root"
	cp /bin/busybox "$vm"/lib/modules/*/kernel/{drivers/virtio/virtio{,_ring,_mmio},net/core/failover,drivers/net/{net_failover,virtio_net}}.ko .
	install /dev/stdin init <<-'EOF'
		#!/busybox sh
		for each in virtio_ring virtio virtio_mmio failover net_failover virtio_net; do /busybox insmod /$each.ko; done
		/busybox ifconfig eth0 10.0.2.15 up && /busybox route add default gw 10.0.2.2
		/busybox mkdir /etc && echo nameserver 10.0.2.3 >/etc/resolv.conf
		for host in web.test other.test 44.128.0.3; do echo "$host: $(/busybox timeout 10 /busybox wget -qO- http://$host/ 2>&1)."; done
		/busybox reboot -f
	EOF
	find . | busybox cpio -o -H newc >"$WORK/subject/initrd"
	policy 'allow = web.test:80' "env = LD_LIBRARY_PATH=$(echo $vm/{usr/,}lib/*-linux-gnu | tr ' ' :)" \
		"env = QEMU_MODULE_DIR=$(echo $vm/usr/lib/*-linux-gnu/qemu)"
	local said
	said=$(as subject "timeout 50 $vm/usr/bin/qemu-system-x86_64 -L $vm/usr/share/qemu -L $vm/usr/share/seabios -M microvm -accel tcg -m 256 \
		-nodefaults -nographic -serial stdio -no-reboot -netdev user,id=net -device virtio-net-device,netdev=net \
		-kernel $vm/boot/vmlinuz-* -initrd initrd -append 'console=ttyS0 quiet tsc_early_khz=2000000 no_timer_check reboot=t panic=-1'" </dev/null) || complain "$said"
	contains 'web.test: served.' "$said"
	contains "other.test: wget: bad address" "$said"
	contains "44.128.0.3: wget: can't connect" "$said"
	says what=other.test agentjail log subject --kind denial
}
