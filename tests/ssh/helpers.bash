# For every test through sshd. The host has the person alice and the agents bot, peer and subject.
# bot and peer keep the default policy; subject gets whatever a test gives it with "policy".
# shellcheck disable=SC2034 # the tests use these
[ -e /etc/agentjail-test-host ] || { echo "this is not a test host; run make test" >&2 && exit 1; }
load "${BASH_SOURCE[0]%/*}/../assert"

KEY=/root/.ssh/id_ed25519.pub
WORK=/var/lib/agentjail/work
AUDIT=/var/log/agentjail/audit.jsonl
POLICY=/etc/agentjail.conf.d/test.conf
PER_CONNECTION=/etc/agentjail.conf.d/00-connection.conf
SSHD_DROP_IN=/etc/ssh/sshd_config.d/00-agentjail.conf
SHARE=/srv/share

### Logging in

# once USER [COMMAND]: over a connection of its own, and so in a new jail.
once() {
	timeout 120 ssh -S none ${FROM:+-b "$FROM"} "$1@host" "${@:2}"
}

# with_password PASSWORD USER METHOD COMMAND
with_password() {
	printf '#!/bin/sh\necho %s\n' "$1" >"$BATS_TEST_TMPDIR/ask"
	chmod +x "$BATS_TEST_TMPDIR/ask"
	SSH_ASKPASS=$BATS_TEST_TMPDIR/ask SSH_ASKPASS_REQUIRE=force once "$2" -o BatchMode=no \
		-o NumberOfPasswordPrompts=1 -o "PreferredAuthentications=$3" -- "${@:4}"
}

# new_key NAME [TYPE]
new_key() {
	ssh-keygen -q -t "${2:-ed25519}" -N '' -C "$1" -f "$BATS_TEST_TMPDIR/$1"
}

# with_key NAME USER COMMAND: with that key alone.
with_key() {
	once "$2" -o IdentitiesOnly=yes -i "$BATS_TEST_TMPDIR/$1" -- "${@:3}"
}

socket_of() {
	echo "/run/ssh-test-$1"
}

connect() {
	[ ! -S "$(socket_of "$1")" ] || ! control "$1" check 2>/dev/null || return 0
	rm -f "$(socket_of "$1")"
	ssh -M -S "$(socket_of "$1")" -fN "${@:2}" "$1@host" </dev/null >/dev/null 2>>/var/log/ssh-test.log 3>&- 4>&- ||
		{ tail -n 3 /var/log/ssh-test.log >&2 && return 1; }
	# ssh goes into the background before the session is open.
	as "$1" true </dev/null
}

# control USER check|exit|forward|cancel [OPTION...]
control() {
	ssh -S "$(socket_of "$1")" -O "${@:2}" "$1@host"
}

disconnect() {
	[[ -S $(socket_of "$1") || ! -e $PER_CONNECTION ]] || return 0
	control "$1" exit 2>/dev/null || rm -f "$(socket_of "$1")"
	# Under the defaults it would linger.
	[ -e $PER_CONNECTION ] || end_jails "$1"
	eventually has_no_jail "$1"
}

# So that the next login is not told of them either.
end_jails() {
	has_no_jail "$1" || agentjail kill "$1" >/dev/null 2>&1 || true
	rm -f "/var/lib/agentjail/last-jails/$1"
}

# as USER [OPTION... --] COMMAND: over the user's one shared connection, which outlasts the test.
as() {
	[ -S "$(socket_of "$1")" ] || connect "$1"
	timeout 120 ssh -S "$(socket_of "$1")" "$1@host" "${@:2}"
}

### Changing the host. All of it is undone after the test.

# afterwards COMMAND...
afterwards() {
	UNDO=("$(printf '%q ' "$@")" "${UNDO[@]}")
}

teardown() {
	local step
	for step in "${UNDO[@]}"; do eval "$step" || true; done
}

# preserve FILE: the test is about to change, make or remove it.
preserve() {
	local copy
	if [ -e "$1" ]; then
		copy=$(mktemp -p "$BATS_TEST_TMPDIR")
		cp -a "$1" "$copy"
		afterwards cp -a --remove-destination "$copy" "$1"
	else
		afterwards rm -rf "$1"
	fi
}

# policy LINE...: what subject's next login gets.
policy() {
	disconnect subject
	[ -e $POLICY ] || { afterwards rm -f $POLICY && afterwards disconnect subject; }
	printf '%s\n' '[account subject]' "$@" >$POLICY
}

# default_lifetime [LINE...]: as "policy", and the test's jails are shared and linger.
default_lifetime() {
	disconnect bot
	disconnect peer
	preserve $PER_CONNECTION
	rm -f $PER_CONNECTION
	afterwards disconnect bot
	afterwards disconnect peer
	policy "$@"
}

# change LINE...: as "policy", but the live jail stays, and is reloaded.
change() {
	printf '%s\n' '[account subject]' "$@" >$POLICY
	agentjail reload subject
}

# Makes $SHARE, which every account may write on the host.
make_share() {
	afterwards rm -rf $SHARE
	mkdir -m 777 $SHARE
	if all_are_served; then
		afterwards umount -l $SHARE
		mount -t ramfs -o mode=777 none $SHARE
	fi
	[ "$(mac)" != SELinux ] || chcon -t agentjail_share_t $SHARE
}

# serve WHERE GREETING: a dummy service of the host, open to every account.
serve() {
	afterwards kill "$(umask 0 && probe serve "$@")"
	[[ $1 != /* ]] || afterwards rm -f "$1"
}

# reconfigure_sshd COMMAND...: runs what changes sshd's files, and has sshd read them.
reconfigure_sshd() {
	afterwards /src/tests/lab/sshd.sh reload
	preserve /etc/ssh/sshd_config
	preserve $SSHD_DROP_IN
	"$@"
	/src/tests/lab/sshd.sh reload
}

# For the rest of the test, so that another layer has to do the refusing.
without_selinux() {
	[ "$(mac)" = SELinux ] || return 0
	afterwards setenforce 1
	setenforce 0
}

add_agent() {
	afterwards agentjail remove --purge "$1"
	agentjail add "$1" --key $KEY "${@:2}"
}

### Looking at the host

# Whether this is the run in which every agent is root inside.
all_are_root() {
	grep -qs 'user = root' /etc/agentjail.conf.d/root.conf
}

all_have_sudo() {
	[ -e /etc/agentjail.conf.d/sudo.conf ]
}

# Whether $SHARE is on a filesystem without idmapped mounts.
all_are_served() {
	[ -e /etc/agentjail.conf.d/served.conf ]
}

# Whether each command is root of inner namespaces, under nesting = yes.
all_nest() {
	[ -e /etc/agentjail.conf.d/inner.conf ]
}

# inside_uid USER
inside_uid() {
	if all_are_root; then echo 0; else id -u "$1"; fi
}

mac() {
	if [ -e /sys/fs/selinux/enforce ]; then
		echo SELinux
	elif grep -qs Y /sys/module/apparmor/parameters/enabled; then
		echo AppArmor
	fi
}

needs_landlock_abi() {
	(($(agentjail doctor | sed -n 's/.*present: ABI //p') + 0 >= $1)) || skip "this kernel lacks Landlock ABI $1"
}

jails_of() {
	agentjail list --json | jq -r --arg name "$1" '.[] | select(.account == $name) | .'"${2:-jail}"
}

warden_of() {
	pgrep -P "$(jails_of "$1" monitor)" -f '^agentjail-warden'
}

has_no_jail() {
	! compgen -G "/run/agentjail/jails/*.$1" >/dev/null
}

# The jail that a new connection of subject gets.
entered_jail() {
	once subject agentjail status --json 2>/dev/null | jq -r .jail
}

# leave_running COMMAND: starts it in subject's jail, apart from any connection, and prints its pid.
leave_running() {
	once subject "setsid sh -c ${1@Q} </dev/null >/dev/null 2>&1 & echo \$!"
}

# is_running PID: in subject's jail.
is_running() {
	once subject "cat /proc/$1/status 2>/dev/null | grep -q '^State:.[RSD]'"
}

cgroup_of() {
	find /sys/fs/cgroup/agentjail.slice -type d -name "agentjail-$(jails_of "$1").scope"
}

# last_event KIND JQ: of the newest such event in the audit log.
last_event() {
	jq -rcn --arg kind "$1" '[inputs | select(.event == $kind)] | last | '"$2" $AUDIT
}

# ask USER COMMAND: runs it in the background until its request waits. Sets ID and ASKER.
ask() {
	: >"$BATS_TEST_TMPDIR/asked"
	as "$@" </dev/null >"$BATS_TEST_TMPDIR/asked" 2>&1 &
	ASKER=$!
	eventually says 'agentjail approve' cat "$BATS_TEST_TMPDIR/asked"
	ID=$(grep -o '[0-9a-f]*$' "$BATS_TEST_TMPDIR/asked")
}

# answered STATUS TEXT: how that command ended.
answered() {
	exits "$1" wait "$ASKER" && contains "$2" "$(cat "$BATS_TEST_TMPDIR/asked")"
}

# speak VERB WORD...: one request of subject, through the documented protocol.
speak() {
	as subject python3 - "$@" <<-'EOF'
		import socket, struct, sys
		warden = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
		warden.connect("/run/agentjail/socket")
		words = [word.encode() for word in sys.argv[2:]]
		warden.send(struct.pack("=6I256s2048s", 1, int(sys.argv[1]), 0, 0, 0, len(words), b"root", b"\0".join(words)))
		print(warden.recv(204800).decode(), end="")
	EOF
}

# denial_is "WHAT REASON": it has been logged since the last command began.
denial_is() {
	eventually jq -en --arg wanted "$1" 'reduce inputs as $each ([]; if $each.event == "command" then [] else
		. + ["\($each.what) \($each.reason)"] end) | any(. == $wanted)' $AUDIT
}

# refused TEXT [USER]: the login is refused, nothing runs, and the client is told why.
refused() {
	local said
	! said=$(once "${2:-subject}" 'echo ran $((6 * 7))' 2>&1) || complain "logged in: $said" || return
	contains "agentjail: login refused: " "$said" && contains "$1" "$said" && lacks 'ran 42' "$said"
}

### Everyday work

# workload NAME [USER]: runs one of tests/workloads in the agent's jail.
workload() {
	local user=${2:-bot} said status=0
	[ -d "$WORK/$user/workloads" ] || tar -C /src/tests -c workloads | as "$user" tar -x --no-same-owner
	said=$(as "$user" "PATH=\$PATH:/opt/tools/usr/bin LD_LIBRARY_PATH=\$(echo /opt/tools/usr/lib/*-linux-gnu)" \
		sh "workloads/$1.sh" </dev/null) || status=$?
	[ $status != 77 ] || skip "this host lacks $said"
	equal 0 $status
}
