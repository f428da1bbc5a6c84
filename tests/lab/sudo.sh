#!/bin/bash
# Gives a throwaway host Debian's sudo, from where `make` has unpacked it. A guest has its own.
set -euo pipefail
[ -e /etc/agentjail-test-host ] || { echo "sudo.sh: this is not a test host" >&2 && exit 1; }
[ ! -e /etc/sudoers ] || exit 0
from=/opt/tools/sudo

install -m 4755 $from/usr/bin/sudo /usr/local/bin
install $from/usr/sbin/visudo /usr/local/bin
mkdir -p /usr/local/lib /etc/sudoers.d
cp -P $from/usr/libexec/sudo/libsudo_util.so* /usr/local/lib
find $from -regex '.*/lib/[^/]*-linux-[^/]*/lib[^/]*' -exec cp -P -t /usr/local/lib {} +
ldconfig -X
echo "Path plugin_dir $from/usr/libexec/sudo/" >/etc/sudo.conf
install -m 440 $from/etc/sudoers /etc
cp $from/etc/pam.d/sudo /etc/pam.d
