#!/bin/sh
# ripgrep, jq and the sqlite3 shell.
. workloads/prelude.sh
needs rg jq sqlite3
mkdir s; for i in 1 2 3; do echo "needle $i" >s/$i; done
[ "$(rg --json needle s | jq -s 'map(select(.type=="match"))|length')" = 3 ]
[ "$(sqlite3 db 'create table t(x);insert into t values(42);select x from t')" = 42 ]
