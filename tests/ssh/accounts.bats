load helpers

@test "add makes an account that can log in, with a home and keys that only root can change" {
	says 'Added new' agentjail add new --key "$KEY"
	afterwards agentjail remove --purge new
	prints /home/new once new pwd
	prints '' find /var/lib/agentjail/home/new ! -user root -o -perm /022
	prints 'root 700' stat -c '%U %a' "$WORK"
	grep -q '^new:[0-9]*:65536$' /etc/subuid
}

@test "add takes keys from stdin, with CRLF, comments and options" {
	afterwards agentjail remove --purge new
	printf '\xef\xbb\xbf# keys\r\n\r\n  no-pty %s\r\n' "$(cat "$KEY")" | agentjail add new --key -
	once new true
	fails 'PTY allocation request failed' once new -tt -- tty
}

@test "add --profile chooses the profile" {
	add_agent new --profile Strict
	says 'under the profile strict' once new agentjail status
}

@test "names with dots, dashes and @ work" {
	local name
	for name in ci.bot ci-bot-2 bot@example.org; do
		add_agent $name
		prints "$name /home/$name" once $name 'echo $(id -un) $PWD'
	done
}

@test "add refuses bad input, and leaves nothing" {
	fails 'is a private key' agentjail add new --key "${KEY%.pub}"
	fails 'No such file' agentjail add new --key /absent
	fails 'holds no key' agentjail add new --key /dev/null
	fails 'is not an OpenSSH public key' agentjail add new --key - <<<"$(cat "$KEY")"$'\nssh-ed25519 AAAA'
	fails 'did you mean strict?' agentjail add new --key "$KEY" --profile strikt
	fails 'is not an account name' agentjail add ../new --key "$KEY"
	fails 'already exists' agentjail add alice --key "$KEY"
	fails 'already exists' agentjail add bot --key "$KEY"
	exits 2 getent passwd new
	prints '' find /var/lib/agentjail /etc/agentjail.conf.d -name '*new*'
}

@test "remove ends the jails, locks the account and sets its data aside" {
	add_agent new
	as new 'echo precious >work'
	says 'aside in' agentjail remove new
	has_no_jail new
	fails 'denied' once new true
	exits 1 agentjail run --as new -- true
	prints precious cat "$WORK"/.removed/new/*/workspace/work
}

@test "a later account of that name inherits no file, key, profile, uid or range" {
	local uid range other=$BATS_TEST_TMPDIR/other
	ssh-keygen -q -t ed25519 -N '' -f "$other"
	afterwards agentjail remove --purge new
	agentjail add new --key "$other.pub" --profile strict
	agentjail run --as new -- touch work
	uid=$(id -u new) range=$(grep ^new: /etc/subuid)
	agentjail remove new
	agentjail add new --key "$KEY"
	prints '' once new ls
	says 'under the profile dev' once new agentjail status
	prints "$(cat "$KEY")" cat /var/lib/agentjail/home/new/.ssh/authorized_keys
	((uid < $(id -u new)))
	omits "$range" cat /etc/subuid
	test -e "$WORK"/.removed/new/*/workspace/work
}

@test "remove --purge deletes everything, follows no planted link, and retires the uid" {
	local uid
	make_share
	touch "$SHARE/file"
	agentjail add new --key "$KEY"
	once new "ln -s $SHARE link; mkfifo pipe; mkdir -m 0 closed"
	uid=$(id -u new)
	agentjail remove new --purge
	exits 2 getent passwd new
	prints '' find /var/lib/agentjail -name new
	test -e "$SHARE/file"
	add_agent later
	((uid < $(id -u later)))
}

@test "remove never touches a person" {
	fails 'alice is not an agent' agentjail remove --purge alice
	fails 'root is not an agent' agentjail remove root
	fails 'there is no account' agentjail remove absent
	once alice true
}

@test "accounts added at the same moment get different ranges" {
	local name
	for name in a1 a2 a3 a4; do
		afterwards agentjail remove --purge $name
		agentjail add $name --key "$KEY" &
	done
	wait
	equal 4 "$(grep '^a[1-4]:' /etc/subuid | cut -d: -f2 | sort -u | wc -l)"
}

@test "a policy that was written ahead of add holds, and is never overwritten" {
	printf '[account new]\nprofile = sealed\n' >/etc/agentjail.conf.d/account-new.conf
	fails 'leave out --profile' agentjail add new --key "$KEY" --profile dev
	add_agent new
	says 'under the profile sealed' once new agentjail status
}

@test "a person who got a removed agent's name and uid is never deleted" {
	local uid
	add_agent carol
	uid=$(id -u carol)
	agentjail remove carol
	userdel carol
	afterwards userdel carol
	useradd -u "$uid" carol
	fails 'is not an agent' agentjail remove --purge carol
	fails 'already exists' agentjail add carol --key "$KEY"
	prints "$uid" id -u carol
}

@test "a removed agent can be adopted again, and starts empty" {
	add_agent new
	once new touch file
	agentjail remove new
	agentjail add new --adopt --key "$KEY"
	prints '' once new ls
}
