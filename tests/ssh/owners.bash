# For tests of owners. alice and bob are in the group devs, and carol is in none.
# shellcheck disable=SC2034 # the tests use these
OWNERS=/etc/agentjail.conf.d/owners.conf
RULE=/etc/sudoers.d/zz-agentjail-owners

add_people() {
	local person
	/src/tests/lab/sudo.sh
	groupadd devs
	for person in bob carol; do useradd --create-home --shell /bin/bash --password '*' $person; done
	for person in alice bob carol; do install -o $person "$KEY" /home/$person/agent.pub; done
	usermod -aG devs alice
	usermod -aG devs bob
}

setup_file() {
	/src/tests/lab/far.sh start
	add_people
}

teardown_file() {
	rm -f $OWNERS
	agentjail reload >/dev/null
	userdel -r bob
	userdel -r carol
	groupdel devs
	/src/tests/lab/far.sh stop
}

# owners [LINE...]: what follows [owners devs].
owners() {
	printf '%s\n' '[owners devs]' "$@" >$OWNERS
	agentjail reload >/dev/null
}

# by PERSON ARGUMENT...: agentjail, as that person types it at home.
by() {
	(cd "/home/$1" && setpriv --reuid "$1" --regid "$1" --init-groups --reset-env agentjail "${@:2}")
}

# own NAME [PERSON]: she adds that agent.
own() {
	afterwards agentjail remove --purge "$1"
	afterwards disconnect "$1"
	by "${2:-alice}" add "$1" --key agent.pub
}

# order PERSON WORD...: straight to the owner program.
order() {
	setpriv --reuid "$1" --regid "$1" --init-groups --reset-env sudo -n /usr/local/libexec/agentjail/agentjail-owner "${@:2}"
}
