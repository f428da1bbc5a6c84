#!/bin/sh
# initdb, a server on a private Unix socket, one query. Fails as uid 0, by PostgreSQL's own rule.
. workloads/prelude.sh
for p in /opt/tools/usr/lib/postgresql/*/bin /usr/lib/postgresql/*/bin; do PATH=$p:$PATH; done
needs initdb pg_ctl psql
cleanup() { pg_ctl -s -D db -m fast stop 2>/dev/null; }
initdb -N -A trust -U t --no-locale -D db >/dev/null
pg_ctl -s -w -t 20 -D db -l log -o "-k $d -c listen_addresses=" start || { cat log >&2; exit 1; }
[ "$(psql -X -qAt -h "$d" -U t postgres -c 'create table t as select 42 x' -c checkpoint -c 'select x from t')" = 42 ]
