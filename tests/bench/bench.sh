#!/bin/bash
# On a test host: times each case as a person (alice), as a second person (carol), and jailed (bot),
# through one sshd and in turns. It prints the median ratio to alice, with its quartiles.
set -euo pipefail
rounds=${ROUNDS:-30}

tests/lab/provision.sh bot >/dev/null
useradd --create-home --shell /bin/bash --password '*' carol
cp -r /home/alice/.{ssh,hushlogin} /home/carol
chown -R carol: /home/carol
for user in alice carol bot; do ssh -M -S "/run/$user" -fN "$user@host"; done

over() {
	ssh -S "/run/$1" "$1@host" "${@:2}"
}

# Each case prints what it cost USER.
timed() {
	local start=${EPOCHREALTIME/./}
	"$@" >/dev/null
	echo $((${EPOCHREALTIME/./} - start))
}
command_on_open_connection() { timed over "$1" true; }
new_connection() { timed ssh -S none "$1@host" true; }
system_call() { over "$1" probe time-calls 500000; }
read_many_files() { timed over "$1" 'find /usr/include -type f -print0 | head -zn 3000 | xargs -0 cat | cksum'; }
bulk_data() { timed over "$1" head -c 100M /dev/zero; }
bulk_data_through_pty() { timed over "$1" -qtt -- head -c 10M /dev/zero; }

# Reads one ratio a line.
summarise() {
	sort -g | awk '{ r[NR] = $1 } END { printf "%.2f (%.2f-%.2f)", r[int((NR + 1) / 2)], r[int(NR / 4) + 1], r[NR - int(NR / 4)] }'
}

measure() {
	local -a users=(alice carol bot)
	local -A cost
	local round turn user table=''
	for user in "${users[@]}"; do "$1" "$user" >/dev/null; done
	for ((round = 0; round < rounds; round++)); do
		# Through all six orders, since a login also pays for the logout before it.
		for turn in 0 1 2; do
			user=${users[(round + turn * (1 + round % 2)) % 3]}
			cost[$user]=$("$1" "$user")
		done
		table+="${cost[alice]} ${cost[carol]} ${cost[bot]}"$'\n'
	done
	printf '%-28s %-20s %s\n' "${1//_/ }" "$(awk 'NF { print $3 / $1 }' <<<"$table" | summarise)" \
		"$(awk 'NF { print $2 / $1 }' <<<"$table" | summarise)"
}

echo "Linux $(uname -r), $(nproc) cores of$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2), $rounds rounds"
agentjail run --as bot -- agentjail status | grep -E '^(layers|memory)'
printf '\n%-28s %-20s %s\n' 'time taken' 'jailed / plain' 'plain / plain'
for case in command_on_open_connection new_connection system_call read_many_files bulk_data \
	bulk_data_through_pty; do
	measure $case </dev/null
done
