#!/bin/bash
# provision.sh AGENT...
# Gives a test host its client key and a person's account, alice, and sets agentjail up as the
# README says.
set -euo pipefail
[ -e /etc/agentjail-test-host ] || { echo "provision.sh: this is not a test host" >&2 && exit 1; }

mkdir -p /root/.ssh
ssh-keygen -q -t ed25519 -N '' -C test -f /root/.ssh/id_ed25519
echo "host $(cat /etc/ssh/ssh_host_ed25519_key.pub)" >/root/.ssh/known_hosts
cat >/root/.ssh/config <<-EOF
	Host host
	HostName 127.0.0.1
	HostKeyAlias host
	BatchMode yes
	KexAlgorithms curve25519-sha256
	UpdateHostKeys no
	GSSAPIAuthentication no
EOF

useradd --create-home --shell /bin/bash --password '*' alice
install -d -o alice -g alice -m 700 /home/alice/.ssh
install -o alice -g alice /root/.ssh/id_ed25519.pub /home/alice/.ssh/authorized_keys
touch /home/alice/.hushlogin
[ ! -e /sys/fs/selinux/enforce ] || restorecon -R /home/alice

for controller in memory pids; do
	if ! grep -qw "$controller" /sys/fs/cgroup/cgroup.controllers; then
		printf '[defaults]\noptional = limits\n' >>/etc/agentjail.conf
		break
	fi
done
agentjail setup
for agent in "$@"; do
	agentjail add "$agent" --key /root/.ssh/id_ed25519.pub
done
