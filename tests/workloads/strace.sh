#!/bin/sh
# strace follows its own child.
. workloads/prelude.sh
needs strace
strace -f -o t sh -c 'echo hi | cat >o'; grep -q 'write(1, "hi' t; [ "$(cat o)" = hi ]
