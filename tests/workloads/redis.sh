#!/bin/sh
# A Redis server on a private Unix socket: set, get, save.
. workloads/prelude.sh
needs redis-server redis-cli
redis-server --port 0 --unixsocket "$d/s" --dir "$d" >log 2>&1 & p=$!
cleanup() { kill $p 2>/dev/null; wait $p; }
i=0; until [ -S s ]; do i=$((i+1)); [ $i -lt 50 ] || { cat log >&2; exit 1; }; sleep 0.1; done
redis-cli -s s set k 42 >/dev/null; redis-cli -s s save >/dev/null
[ "$(redis-cli -s s get k)" = 42 ]; [ -s dump.rdb ]
