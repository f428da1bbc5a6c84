#!/bin/sh
# vim edits a file and less pages it, both on a pty.
. workloads/prelude.sh
needs script vim less timeout
export TERM=xterm SHELL=/bin/sh; seq 200 >f
printf 'ihello\033:wq\r' | timeout 20 script -qec 'vim -u NONE -i NONE f' /dev/null >o
[ "$(head -n1 f)" = hello1 ]
{ sleep 0.5; printf q; } | timeout 20 script -qec 'less f' /dev/null >o; grep -q hello1 o
