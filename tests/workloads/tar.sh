#!/bin/sh
# tar round trips through gzip and xz.
. workloads/prelude.sh
needs tar gzip xz
mkdir s g x; seq 5000 >s/f; ln -s f s/l
tar czf a.tgz s; tar cf a.tar s; xz -1 -T2 a.tar; tar xzf a.tgz -C g; tar xJf a.tar.xz -C x; diff -r s g/s; diff -r s x/s
gzip s/f; gzip -d s/f.gz; cmp s/f g/s/f
