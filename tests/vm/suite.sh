#!/bin/bash
# suite.sh FILTER [FILE.bats...]
# In a guest: installs agentjail as the README says, and runs the tests that apply there.
# Those of tests/packages do their own installing.
set -euo pipefail
filter=$1
shift

if (($# == 0)); then
	lsm=apparmor
	[ ! -e /sys/fs/selinux/enforce ] || lsm=selinux
	set -- tests/ssh/containment tests/vm/{mac,$lsm,features,network,credentials,grants,owners,living,nesting,watch,hosts,systemd,limits}.bats
	[ ! -x /usr/sbin/exportfs ] || set -- "$@" tests/vm/nfs.bats
	grep -q bookworm /etc/os-release || set -- "$@" tests/vm/{runtimes,newer}.bats
	set -- "$@" tests/vm/storage.bats
fi
echo "# Linux $(uname -r), $(ssh -V 2>&1 | cut -d, -f1), $(systemctl --version | head -n 1)"
install build/tests/probe /usr/local/bin
if [[ $1 != tests/packages/* ]]; then
	make -s install >/dev/null
	tests/lab/provision.sh bot peer subject >/dev/null
	tests/lab/variant.sh
fi
exec bats --tap --timing --filter "$filter" "$@"
