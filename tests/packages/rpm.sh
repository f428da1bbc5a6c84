#!/bin/bash
# On a test host, with first.rpm and second.rpm in a tar file on stdin. Debian's packages stand in
# for those that they require.
set -euxo pipefail
tar -C /root -x
exec </dev/null

login() {
	ssh -S none "$1@host" "${@:2}"
}

tests/lab/people.sh
cp -a /etc/pam.d /root/pam.d
rpm --install --nodeps /root/first.rpm
diff -r /root/pam.d /etc/pam.d
printf '[defaults]\noptional = limits landlock\n' >>/etc/agentjail.conf
agentjail setup
agentjail add bot --key /root/.ssh/id_ed25519.pub
login bot 'echo kept >work; echo mark >/tmp/mark'

rpm --upgrade --nodeps /root/second.rpm
[[ $(rpm -q agentjail) = *.later.* ]]
grep -q '^optional' /etc/agentjail.conf
[ "$(login bot cat /tmp/mark)" = mark ]

rpm --erase agentjail
[ ! -e /usr/bin/jailsh ]
diff -r /root/pam.d /etc/pam.d
[[ $(login bot true 2>&1) = *'Permission denied'* ]]
login alice true
grep -qx kept /var/lib/agentjail/work/bot/work
