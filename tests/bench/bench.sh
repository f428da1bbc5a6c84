#!/bin/bash
# On a test host: times each case as a person (alice), as a second person (carol), and jailed (bot),
# through one sshd and in turns. It prints the median ratio to alice, with its quartiles.
set -euo pipefail
rounds=${ROUNDS:-30}

tests/lab/provision.sh bot >/dev/null
useradd --create-home --shell /bin/bash --password '*' carol
cp -r /home/alice/.{ssh,hushlogin} /home/carol
chown -R carol: /home/carol
tests/lab/far.sh start
ip netns exec far traffic serve 5001 &
mkdir -m 777 /srv/granted
printf '%s\n' '[account bot]' 'allow = web.test:5001' 'may_request = read:/srv/granted auto' \
	'may_request = net:other.test:443 auto' 'may_request = syscall:kcmp auto' >/etc/agentjail.conf.d/bench.conf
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
download() { over "$1" traffic download web.test 5001 1000; }
tcp_connection() { over "$1" traffic connect web.test 5001 200; }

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
	printf '%-28s %-20s %-20s' "${1//_/ }" "$(awk 'NF { print $3 / $1 }' <<<"$table" | summarise)" \
		"$(awk 'NF { print $2 / $1 }' <<<"$table" | summarise)"
	[ "$1" != tcp_connection ] || printf '%s ms more' "$(awk 'NF { print ($3 - $1) / 1000 }' <<<"$table" | summarise)"
	echo
}

echo "Linux $(uname -r), $(nproc) cores of$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2), $rounds rounds"
agentjail run --as bot -- agentjail status | grep -E '^(layers|memory)'
printf '\n%-28s %-20s %s\n' 'time taken' 'jailed / plain' 'plain / plain'
for case in ${CASES:-command_on_open_connection new_connection system_call read_many_files bulk_data \
	bulk_data_through_pty download tcp_connection}; do
	measure "$case" </dev/null
done
echo
over bot traffic hold web.test 5001 5000 </dev/null
# With the start of the command that asks, and at a pace at which the warden does not slow it.
for grant in read:/srv/granted net:other.test:443 syscall:kcmp; do
	printf 'an auto grant of %-20s %s ms\n' $grant "$(over bot "for ((i = 0; i < $rounds; i++)); do
		start=\${EPOCHREALTIME/./}; agentjail request $grant >/dev/null || exit; echo \$((\${EPOCHREALTIME/./} - start))
		agentjail release --all; sleep 0.02; done" </dev/null | awk '{ print $1 / 1000 }' | summarise)"
done

# The client waits for the snapshot at the start, and not for the one at the end.
tests/lab/far.sh stop
agentjail add keeper --key /root/.ssh/id_ed25519.pub >/dev/null
agentjail run --as keeper -- bash -c 'mkdir -p memory/{1..100} && for i in memory/*; do (cd $i && tee {1..100} <<<$i); done' >/dev/null
login_with() {
	printf '[account keeper]\nstate = %s\n' "$1" >/etc/agentjail.conf.d/keeper.conf
	sleep 0.2
	timed ssh -S none keeper@host true </dev/null
}
login_with memory >/dev/null
printf 'state of 10,000 unchanged files adds  %s ms to a login\n' "$(for ((i = 0; i < rounds; i++)); do
	echo "$(login_with memory) $(login_with '')"
done | awk '{ print ($1 - $2) / 1000 }' | summarise)"
