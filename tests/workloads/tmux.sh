#!/bin/sh
# A private tmux server: send keys, read the pane.
. workloads/prelude.sh
needs tmux
t() { tmux -S "$d/s" -f /dev/null "$@"; }
cleanup() { t kill-server 2>/dev/null; }
t new-session -d -x 80 -y 24 sh; t send-keys 'echo $((6*7))x' Enter
i=0; until t capture-pane -p | grep -q 42x; do i=$((i+1)); [ $i -lt 50 ]; sleep 0.1; done
