#!/bin/bash
# Gives a test host its client key and a person's account, alice.
set -euo pipefail
[ -e /etc/agentjail-test-host ] || { echo "people.sh: this is not a test host" >&2 && exit 1; }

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
	PreferredAuthentications publickey,keyboard-interactive,password
EOF

useradd --create-home --shell /bin/bash --password '*' alice
install -d -o alice -g alice -m 700 /home/alice/.ssh
install -o alice -g alice /root/.ssh/id_ed25519.pub /home/alice/.ssh/authorized_keys
touch /home/alice/.hushlogin
[ ! -e /sys/fs/selinux/enforce ] || restorecon -R /home/alice
# A guest has its journal to say what is wrong.
[ -d /run/systemd/system ] || "$(dirname "$0")/sshd.sh" check
