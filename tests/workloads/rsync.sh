#!/bin/sh
# rsync to rsync --server through a stand-in for ssh.
. workloads/prelude.sh
needs rsync
mkdir s; seq 5000 >s/f; ln -s f s/l; printf '#!/bin/sh\nshift\nexec "$@"\n' >rsh
rsync -az -e "sh $d/rsh" s/ "standin:$d/t/"; diff -r s t
