#!/bin/sh
# sftp-server over a pipe: put, rename, chmod, list, get, remove.
. workloads/prelude.sh
needs sftp
s=; for p in /usr/lib/openssh /usr/libexec/openssh /usr/lib/ssh /usr/libexec; do [ ! -x $p/sftp-server ] || s=$p/sftp-server; done
[ -n "$s" ] || lacking sftp-server
seq 5000 >f
printf '%s\n' 'mkdir r' 'put -p f r/a' 'rename r/a r/b' 'chmod 600 r/b' 'ln -s b r/l' 'ls -l r' 'df' 'get r/b g' 'rm r/b' 'rm r/l' 'rmdir r' >b
sftp -q -b b -D "$s" >/dev/null; cmp f g; [ ! -e r ]
