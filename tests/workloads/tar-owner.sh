#!/bin/sh
# Unpack an archive owned by somebody else, as every downloaded tarball is.
. workloads/prelude.sh
needs tar
mkdir x; echo hi >f; tar cf a.tar --owner=4242 --group=4242 f; tar xf a.tar -C x; cmp f x/f
