#!/bin/sh
# git init, commit, clone, gc, fsck.
. workloads/prelude.sh
needs git
export GIT_CONFIG_GLOBAL=/dev/null
git init -q -b main r; cd r; git config user.name T; git config user.email t@example.invalid
for i in 1 2 3; do seq $i 500 >f; git add f; git commit -qm c$i; done
git gc -q; git grep -q 499; cd ..; git clone -q r l; git clone -q "file://$d/r" c; git -C c fsck 2>/dev/null
[ "$(git -C c rev-list --count HEAD)" = 3 ]; cmp r/f c/f; cmp r/f l/f
