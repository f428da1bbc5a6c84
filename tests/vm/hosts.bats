# Settings and layouts that other hosts have.
load mac

@test "limits.conf can raise how much memory an agent may lock" {
	preserve /etc/security/limits.d/test.conf
	echo 'peer - memlock unlimited' >/etc/security/limits.d/test.conf
	prints unlimited once peer ulimit -l
	omits unlimited once bot ulimit -l
}


@test "a jail works where /usr/local is a link, as under ostree" {
	[ "$(mac)" = AppArmor ] || skip 'the labels of /var/usrlocal come with such a host'
	disconnect peer
	afterwards mv /var/usrlocal /usr/local
	afterwards rm /usr/local
	mv /usr/local /var/usrlocal
	ln -s ../var/usrlocal /usr/local
	for user in self sudo; do
		policy "user = $user"
		says 'You are' as subject 'test -x /usr/local/bin/probe && agentjail status'
	done
	disconnect subject
}

@test "setup --storage names the module that a cloud kernel lacks" {
	local module
	module=$(modinfo -n quota_v2)
	! grep -q quota_v2 /proc/modules || skip 'quotas are in use'
	afterwards mv /root/module "$module"
	mv "$module" /root/module
	agentjail kill --all
	fails quota_v2 agentjail setup --storage 100M
	test ! -e "$WORK.img"
}
