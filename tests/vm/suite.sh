#!/bin/bash
# suite.sh FILTER [FILE.bats...]
# In a guest: installs agentjail as the README says, and runs the tests that apply there.
set -euo pipefail
filter=$1
shift

if (($# == 0)); then
	lsm=apparmor
	[ ! -e /sys/fs/selinux/enforce ] || lsm=selinux
	set -- tests/ssh/containment tests/vm/{mac,$lsm,features,network,grants,watch,systemd,limits,storage}.bats
	grep -q bookworm /etc/os-release || set -- "$@" tests/vm/runtimes.bats
fi
echo "# Linux $(uname -r), $(ssh -V 2>&1 | cut -d, -f1), $(systemctl --version | head -n 1)"
make -s install >/dev/null
install build/tests/probe /usr/local/bin
tests/lab/provision.sh bot peer subject >/dev/null
exec bats --tap --timing --filter "$filter" "$@"
