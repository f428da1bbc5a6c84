#!/bin/sh
# Process inspection and housekeeping an agent does between builds.
. workloads/prelude.sh
needs ps free flock setsid taskset
sleep 5 & p=$!
ps -o pid= -p $p | grep -q $p; ps aux >/dev/null; kill $p; wait $p 2>/dev/null || :
free | grep -q Mem; uptime | grep -q load
[ "$(flock l setsid -w nohup echo ok 2>/dev/null </dev/null)" = ok ]
taskset -p $$ | grep -q affinity
