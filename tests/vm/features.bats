# What needs systemd, real limits or the MAC policy to have a say. tests/ssh has the details.
load mac

@test "root inside changes its root under the MAC policy, and reads no root-only file" {
	make_share
	afterwards rm /usr/local/share/dummy
	(umask 077 && echo dummy >/usr/local/share/dummy)
	policy 'user = root' 'capabilities = chown dac_override fowner setuid setgid' "write = $SHARE"
	contains root "$(as subject "$LABEL")"
	prints $'33\n2755\n755' as subject "set -e; echo >>/usr/bin/ldd; mkdir /usr/new $SHARE/dir; chown 33 /usr/new; stat -c %u /usr/new
		cd $SHARE; touch file; chmod 2755 dir; chmod 4755 file; stat -c %a dir file"
	prints '' denials
	fails 'Permission denied' as subject cat /usr/local/share/dummy
	agentjail verify subject
}

@test "a base works under the MAC policy, once it has the label that check names" {
	afterwards rm -r /srv/base
	mkdir -p /srv/base/{bin,etc,usr}
	cp /usr/local/bin/probe /srv/base/bin/only
	policy 'base = /srv/base' 'profile = single'
	if [ "$(mac)" = SELinux ]; then
		fails '/srv/base needs the SELinux type agentjail_share_t' agentjail check
		chcon -R -t agentjail_share_t /srv/base
	fi
	agentjail check
	prints 'getuid ok' once subject only calls getuid
	prints '' denials
}

@test "a lingering jail is joined with its device and ssh-agent, and freezes across daemon-reload" {
	eval "$(ssh-agent -s 3>&-)"
	afterwards kill "$SSH_AGENT_PID"
	ssh-add -q "${KEY%.pub}"
	policy 'scope = key' 'linger = 1h' 'forward_agent = yes' 'device = /dev/fuse'
	afterwards agentjail kill subject
	once subject 'touch /tmp/file; : </dev/fuse'
	agentjail freeze subject
	systemctl daemon-reload
	systemctl restart ssh
	grep -x 'frozen 1' "$(cgroup_of subject)/cgroup.events"
	agentjail thaw subject
	says 'test (ED25519)' once subject -A -- 'test -e /tmp/file && ssh-add -l'
	prints '' denials
	fails 'not permitted' sh -c 'echo $$ >"$1/cgroup.procs"; : </dev/loop-control' - "$(cgroup_of subject)"
}

@test "agentjail@.service runs an agent that lives on the host" {
	afterwards rm "$WORK"/subject/{start,stopped}
	afterwards systemctl stop agentjail@subject
	default_lifetime
	once subject 'cat >start && chmod +x start' <<-'EOF'
		#!/bin/sh
		trap 'touch stopped; exit' TERM
		echo "running on $(uname -n)"
		sleep 300 & wait
	EOF
	systemctl start agentjail@subject
	eventually says 'running on agentjail' journalctl -u agentjail@subject
	systemctl stop agentjail@subject
	test -e "$WORK/subject/stopped"
	has_no_jail subject
	prints success systemctl show -P Result agentjail@subject
}

@test "an adopted account works under the MAC policy, and loses its user manager" {
	afterwards agentjail remove --purge old
	useradd -m -p '*' old
	install -o old /dev/null /home/old/file
	loginctl enable-linger old
	eventually pgrep -u old -x systemd
	agentjail add old --adopt --key "$KEY"
	exits 1 pgrep -u old -r R,S,D
	prints file once old 'echo more >>file && ls'
}

@test "a disk's character device is refused" {
	policy 'device = /dev/nvme0'
	fails 'no jail may have it' agentjail check
}

@test "doctor says whether the kernel can attach the watch, and logins agree" {
	policy 'watch = yes'
	if [[ $(uname -m) = aarch64 || ! -e build/watch.bpf.o ]]; then
		fails 'absent: only watch = yes needs' agentjail doctor
		fails 'watch = yes needs' once subject true
		policy 'watch = yes' 'optional = bpf'
	else
		says 'watch = yes can be used' agentjail doctor
	fi
	prints agentjail once subject uname -n
}
