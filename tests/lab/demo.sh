#!/bin/bash
# On a test host: shows a jail at work, and on a terminal leaves you in it.
set -euo pipefail

heading() {
	printf '\n== %s\n' "$*"
}

# try USER COMMAND
try() {
	printf '%s$ %s\n' "$1" "$2"
	ssh -n -S "/run/$1" "$1@host" "$2" 2>&1 | sed 's/^/    /'
}

# A person can, and the agent cannot.
forbidden() {
	try alice "$1"
	! try bot "$1" || { echo "demo: the jail let that through" >&2 && exit 1; }
}

heading 'A throwaway host with its own sshd: agentjail setup, then agentjail add bot'
tests/lab/provision.sh bot
for user in alice bot; do ssh -M -S "/run/$user" -fN "$user@host"; done

heading 'The agent does real work over SSH'
try bot 'echo "$(id -un) on $(uname -n), in $PWD"'
try bot 'echo "int puts(const char *); int main(void) { puts(\"it builds\"); }" >hello.c && make -s hello && ./hello'
try bot 'git init -q . && git add hello.c && git -c user.name=bot -c user.email=bot@localhost commit -m hello'

heading 'What a person, alice, can do and the agent cannot'
echo 'dummy password' >/srv/world-readable
probe serve 5432 'dummy database' >/dev/null
forbidden 'cat /srv/world-readable'
forbidden 'probe call 5432'
forbidden 'pgrep -l sshd | head -n 1 | grep sshd'
forbidden 'probe calls keyctl,0,-3,1 | grep -w ok'

heading 'What the agent is told'
try bot 'agentjail status'

heading 'The layers on this host: agentjail verify bot'
agentjail verify bot

heading 'The audit log'
grep -m1 hello.c /var/log/agentjail/audit.jsonl

if [ -t 0 ] && [ -t 1 ]; then
	heading 'You are now in the jail. When you exit, the throwaway host goes.'
	ssh bot@host || true
fi
