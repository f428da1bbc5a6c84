#!/bin/bash
# guest.sh ARGUMENT...
# In a guest: installs agentjail and the benchmark's programs, and runs bench.py with the arguments.
set -euo pipefail
peers=/opt/tools/peers/usr/bin

make -s install >/dev/null
install build/tests/{probe,traffic} /usr/local/bin
install -Dt $peers build/tests/peer
if [ -e /sys/fs/selinux/enforce ]; then
	# sshd starts only a program with this type as a person's shell.
	chcon -t shell_exec_t $peers/peer
	# For a person, git grep otherwise fails where it compiles its pattern.
	setsebool allow_execmem on
fi
# Through a file: its servers and connections outlive it, and would hold a pipe open.
: >/out/bench.txt
python3 -Bu tests/bench/bench.py --chart /out/bench.svg --brief "$@" >>/out/bench.txt 2>&1 &
tail -fn +1 --pid $! /out/bench.txt
wait $!
