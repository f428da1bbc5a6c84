#!/bin/bash
# provision.sh AGENT...
# Gives a test host its people, and sets agentjail up as the README says.
set -euo pipefail
"$(dirname "$0")/people.sh"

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
