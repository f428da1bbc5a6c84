# What sshd does by itself, without the login shell.
load ../helpers

# tunnel USER TARGET: what a server at TARGET says through a local forward.
tunnel() {
	local port=$((4200 + RANDOM % 700))
	control "$1" forward -L "$port:$2" >/dev/null
	probe call $port || true
	control "$1" cancel -L "$port:$2"
}

# The host's services stay shut to subject's forwards, and the jail's own are open.
forwards_land_inside() {
	afterwards disconnect subject
	connect alice
	connect subject
	serve 4103 host
	prints host tunnel alice localhost:4103
	prints '' tunnel subject localhost:4103
	as subject 'probe serve 4103 jail'
	prints jail tunnel subject localhost:4103

	# Debian's policy keeps sshd from socket files for people too, which would hide a leak of ours.
	without_selinux
	serve /tmp/host.sock host
	prints host tunnel alice /tmp/host.sock
	prints '' tunnel subject /tmp/host.sock
	prints '' tunnel subject /run/agentjail/channel

	control subject forward -R 4104:127.0.0.1:4103
	prints host as subject probe call 4104
	fails ECONNREFUSED probe call 4104
}

sftp_batch() {
	printf '%s\n' "${@:2}" | sftp -q -o "ControlPath=$(socket_of "$1")" -b - "$1@host"
}

internal_sftp_shows_no_host_file() {
	afterwards disconnect subject
	afterwards disconnect alice
	afterwards rm /etc/dummy
	echo dummy >/etc/dummy
	disconnect alice
	connect alice
	connect subject
	cd "$BATS_TEST_TMPDIR" || return
	sftp_batch alice 'get /etc/dummy' 'put dummy /tmp/uploaded' 'rm /tmp/uploaded'
	sftp_batch subject 'get /etc/hosts'
	omits "$(uname -n)" cat hosts
	sftp_batch subject '-get /etc/dummy stolen' '-get /proc/1/root/etc/dummy stolen' '-get /etc/passwd' \
		'-put dummy /tmp/uploaded' '-put dummy /etc/uploaded'
	[ ! -e stolen ]
	[ ! -e passwd ] || omits alice cat passwd
	[ ! -e /tmp/uploaded ]
	[ ! -e /etc/uploaded ]
}

use_internal_sftp() {
	sed -i 's/^Subsystem.*/Subsystem sftp internal-sftp/' /etc/ssh/sshd_config
}

without_drop_in() {
	rm "$SSHD_DROP_IN"
	"$@"
}

@test "forwards land in the jail" {
	forwards_land_inside
}

@test "forwards land in the jail without our sshd drop-in" {
	reconfigure_sshd without_drop_in
	forwards_land_inside
}

@test "internal-sftp shows nothing of the host" {
	reconfigure_sshd use_internal_sftp
	internal_sftp_shows_no_host_file
}

@test "internal-sftp shows nothing of the host without our sshd drop-in" {
	reconfigure_sshd without_drop_in use_internal_sftp
	internal_sftp_shows_no_host_file
	says README sftp_batch subject ls
}

@test "the host's sshrc does not run for an agent" {
	preserve /etc/ssh/sshrc
	afterwards rm -f /tmp/sshrc-{alice,bot}
	echo 'touch /tmp/sshrc-$USER' >/etc/ssh/sshrc
	as alice true
	as bot true
	prints /tmp/sshrc-alice find /tmp -maxdepth 1 -name 'sshrc-*'
}

@test "jailsh refuses to run outside a jail's PAM session" {
	prints ran su alice -c 'echo ran'
	fails "jailsh was started outside a jail's PAM session" su bot -c 'echo ran'
	exits 254 setpriv --reuid bot --regid bot --init-groups jailsh -c true
}
