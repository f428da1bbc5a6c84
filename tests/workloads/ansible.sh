#!/bin/sh
# One Ansible module over the local connection.
. workloads/prelude.sh
needs ansible
export ANSIBLE_HOME="$d/h" ANSIBLE_LOCAL_TEMP="$d/l" ANSIBLE_REMOTE_TEMP="$d/r" LC_ALL=C.UTF-8
ansible all -i localhost, -c local -e ansible_python_interpreter=/usr/bin/python3 -m copy -a "content=42 dest=$d/f" </dev/null >o 2>&1 || { cat o >&2; exit 1; }
[ "$(cat f)" = 42 ]
