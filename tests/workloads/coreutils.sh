#!/bin/sh
# bash and coreutils pipelines.
. workloads/prelude.sh
needs bash awk sed grep find xargs
cat >t.bash <<'X'
set -euo pipefail
mkdir -p a/b; seq 1 2000 >a/n; cp -a a c; mv c/n c/m; ln -s m c/l; ln c/m c/h
chmod 640 c/m; touch -d 2020-01-01 c/m; truncate -s 10 c/t; mkfifo c/p; install -m 755 a/n c/i
[ "$(sort -rn a/n | sed -n 1p)" = 2000 ]
[ "$(awk '{s+=$1} END {print s}' c/l)" = 2001000 ]
[ "$(find c -type f -print0 | xargs -0 -n1 basename | wc -l)" = 4 ]
diff <(cat a/n) c/h; sed -i s/2000/end/ a/n; grep -rq end a
echo fifo >c/p & [ "$(cat c/p)" = fifo ]; wait
[ "$(stat -c %a c/m)" = 640 ]; [ "$(tr a-z A-Z <<<hi)" = HI ]
rc=0; timeout 0.1 sleep 5 || rc=$?; [ $rc = 124 ]
dd if=/dev/urandom of=r bs=16 count=1 status=none conv=fsync; [ "$(wc -c <r)" = 16 ]
{ ls -laR .; du -s .; df .; date; id; whoami; uname -a; nproc; nice -n 1 env; realpath c/l; sha256sum r; } >/dev/null
(cd a/b; [ -f ../n ]); umask 077; : >u; [ "$(stat -c %a u)" = 600 ]
rm -r c; [ ! -e c ]
X
bash t.bash
