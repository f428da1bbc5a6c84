# For tests that need a network: tests/lab/far.sh has the other host, and far.py its names and ports.
# shellcheck disable=SC2034 # the tests use it
FAR=/run/far

setup_file() {
	/src/tests/lab/far.sh start
}

teardown_file() {
	/src/tests/lab/far.sh stop
}

# greeting USER HOST PORT: prints what the server says first. uutils' cat would hide a reset.
greeting() {
	as "$1" "sed '' </dev/tcp/$2/$3"
}

# client USER ACT HOST PORT [ARGUMENT...]: runs client.py as that user.
client() {
	local -a words=("${@:2}")
	as "$1" "python3 - ${words[*]@Q}" </src/tests/ssh/client.py
}

broker_of() {
	pgrep -P "$(jails_of "$1" monitor)" -f '^agentjail-broker'
}
