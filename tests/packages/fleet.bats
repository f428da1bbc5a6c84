# The Ansible role, against two test hosts that have only what the deb depends on, and Python. Each
# is in namespaces of its own, without a link. The tests follow on from each other.
load ../assert

DEB=$(echo "$B"/deb/agentjail_*.deb)
HOSTS=(one two)
HERE=$BATS_FILE_TMPDIR

# Stays in the foreground of a test host until it is told to go.
start_host() {
	mkfifo "$HERE/$1.life"
	LAB_IMAGE=$B/fleet.tar tests/lab/lab.sh sh -ec 'mkdir -p /root/.ssh; echo "$1" >/root/.ssh/authorized_keys
		echo ready; read -r _' - "$(cat "$HERE/admin.pub")" <>"$HERE/$1.life" >"$HERE/$1.log" 2>&1 3>&- 4>&- &
	local pid=$!
	eventually says ready cat "$HERE/$1.log"
	cat >>"$HERE/ssh_config" <<-EOF
		Host $1
		ProxyCommand nsenter --net --target $(pgrep -P "$(pgrep -P $pid)") /usr/bin/python3 $PWD/tests/packages/dial.py
	EOF
}

setup_file() {
	local name needs
	needs=$(dpkg-deb --field "$DEB" Depends | sed 's/ ([^)]*)//g')
	[ -e "$B/fleet.tar" ] || tests/bootstrap.sh "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" \
		"$B/fleet.tar" --include="$needs, python3-apt, iproute2, hostname, mount, sudo, git"
	for name in admin bot later authority holder; do ssh-keygen -q -t ed25519 -N '' -C "$name" -f "$HERE/$name"; done
	ssh-keygen -q -s "$HERE/authority" -I holder -n certified,root "$HERE/holder.pub"
	printf '%s\n' 'BatchMode yes' 'IdentitiesOnly yes' 'StrictHostKeyChecking accept-new' 'LogLevel error' \
		"UserKnownHostsFile $HERE/known_hosts" 'KexAlgorithms curve25519-sha256' >"$HERE/ssh_config"
	for name in "${HOSTS[@]}"; do start_host "$name"; done
	cat >"$HERE/wanted.yml" <<-EOF
		agentjail_package: $DEB
		agentjail_policy: |
		  [defaults]
		  optional = limits
		  [account bot]
		  env = GREETING=first
		agentjail_agents:
		  - name: bot
		    public_keys: ["$(cat "$HERE/bot.pub")"]
		  - name: certified
		agentjail_ca_keys: ["$(cat "$HERE/authority.pub")"]
	EOF
}

teardown_file() {
	local name
	for name in "${HOSTS[@]}"; do [ ! -p "$HERE/$name.life" ] || echo 1<>"$HERE/$name.life"; done
	wait
}

# login KEY USER@HOST COMMAND
login() {
	ssh -n -F "$HERE/ssh_config" -i "$HERE/$1" "${@:2}"
}

play() {
	ANSIBLE_HOME=$HERE/ansible ANSIBLE_PIPELINING=1 ANSIBLE_NOCOLOR=1 LC_ALL=C.UTF-8 \
		ansible-playbook -i one,two -u root --private-key "$HERE/admin" \
		--ssh-common-args "-F $HERE/ssh_config" -e "@$HERE/wanted.yml" \
		-e ansible_python_interpreter=/usr/bin/python3 "$@" packaging/ansible/site.yml </dev/null 2>&1 3>&- 4>&- | cat
	return "${PIPESTATUS[0]}"
}

changes_nothing() {
	local said
	said=$(play "$@") || complain "$said"
	prints 2 grep -c ' changed=0 .* failed=0 ' <<<"$said" || complain "$said"
}

@test "the role takes two bare hosts to jailed agents, by key and by certificate" {
	local host
	play
	for host in "${HOSTS[@]}"; do
		prints 'agentjail first' login bot "bot@$host" 'echo $(uname -n) $GREETING'
		prints agentjail login holder "certified@$host" uname -n
		fails 'Permission denied' login holder "bot@$host" true
		fails 'Permission denied' login holder "root@$host" true
	done
}

@test "a second run changes nothing" {
	changes_nothing
}

@test "a policy that fails check reaches no host" {
	fails 'did you mean memory' play -e '{"agentjail_policy": "[defaults]\nmemroy = 1G\n"}'
	fails /srv/absent play --limit one \
		-e '{"agentjail_policy": "[defaults]\noptional = limits\n[account new]\nread = /srv/absent\n", "agentjail_agents": [{"name": "new"}]}'
	prints first login bot bot@one 'echo $GREETING'
	exits 2 login admin root@one getent passwd new
}

@test "a later run replaces keys and the policy, disables an agent, and drops the authority" {
	sed -i -e 's/=first/=second/' -e "s|$(cat "$HERE/bot.pub")|$(cat "$HERE/later.pub")|" -e '/^agentjail_ca_keys/d' \
		-e 's/- name: certified/- {name: certified, state: disabled}/' "$HERE/wanted.yml"
	play
	prints second login later bot@two 'echo $GREETING'
	fails 'Permission denied' login bot bot@two true
	fails 'Permission denied' login holder certified@two true
	says 'certified: disabled' login admin root@two agentjail doctor
	changes_nothing --check
}

@test "the role sets owners" {
	local host
	for host in "${HOSTS[@]}"; do login admin "root@$host" 'groupadd devs && useradd -G devs dora && useradd ed'; done
	sed -i 's/- name: bot$/&\n    owner: ed/' "$HERE/wanted.yml"
	echo 'agentjail_owners: [{group: devs, profile: strict, max_agents: 1, may_give: ["read:/srv/a b", "memory:1G"]}]' >>"$HERE/wanted.yml"
	play
	prints bot login admin root@one runuser -u ed -- agentjail run --as bot -- id -un
	says Added login admin root@two runuser -u dora -- agentjail add hers --key none
	says strict login admin root@two runuser -u dora -- agentjail agents
	says Gave login admin root@two runuser -u dora -- agentjail grant hers memory:1G
	fails 'max_agents = 1' login admin root@two runuser -u dora -- agentjail add more --key none
	changes_nothing
}

@test "a secret and a profile reach an agent, and the secret is in no output" {
	sed -i 's/- name: bot$/&\n    profile: debug/' "$HERE/wanted.yml"
	echo 'agentjail_secrets: [{name: forge, content: dummy-0f3a9c41}]' >>"$HERE/wanted.yml"
	omits dummy-0f3a9c41 play -v --diff
	prints $'600\ndummy-0f3a9c41' login admin root@one 'cd /etc/agentjail-secrets && stat -c %a forge && cat forge'
	says 'under the profile debug' login admin root@two agentjail run --as bot -- agentjail status
	changes_nothing
}
