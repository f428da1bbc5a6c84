load mac

@test "SELinux: the label is read back from inside, and no domain of ours is let off" {
	prints Enforcing getenforce
	prints system_u:system_r:agentjail_t:s0:c0,c512 as bot "$LABEL"
	prints system_u:system_r:agentjail_t:s0:c0,c513 as peer "$LABEL"
	says agentjail_warden_t ps -o label= -p "$(jails_of bot warden)"
	local exempt
	exempt=$(seinfo --permissive -a unconfined_domain_type -x)
	contains unconfined_t "$exempt"
	lacks agentjail "$exempt"
}

@test "SELinux: it alone refuses a shared secret, and check names the label that is needed" {
	share_a_secret
	chcon -R -t shadow_t /etc/ssl/private
	afterwards restorecon -R /etc/ssl/private
	fails 'needs the SELinux type agentjail_share_t' agentjail check
	fails 'Permission denied' as subject cat "$SECRET"
	says shadow_t denials
	chcon -R -t agentjail_share_t /etc/ssl/private
	prints dummy as subject cat "$SECRET"
}

@test "SELinux: categories keep agents apart, even where a share does not" {
	make_share
	echo dummy | tee "$SHARE"/{own,theirs}
	policy "read = $SHARE"
	connect peer
	connect subject
	chcon --reference "$WORK/subject" "$SHARE/own"
	chcon --reference "$WORK/peer" "$SHARE/theirs"
	prints dummy as subject "cat $SHARE/own"
	fails 'Permission denied' as subject "cat $SHARE/theirs"
}

@test "SELinux: logins work from an sshd that has every category" {
	afterwards /src/tests/lab/sshd.sh start
	afterwards /src/tests/lab/sshd.sh stop
	afterwards systemctl daemon-reload
	preserve /run/systemd/system/ssh.service.d
	mkdir /run/systemd/system/ssh.service.d
	printf '[Service]\nSELinuxContext=system_u:system_r:sshd_t:s0-s0:c0.c1023\n' >/run/systemd/system/ssh.service.d/test.conf
	systemctl daemon-reload
	systemctl restart ssh
	says c0.c1023 ps -o label= -p "$(systemctl show -P MainPID ssh)"
	prints $'input\nagentjail' once bot 'cat; uname -n' <<<input
}
