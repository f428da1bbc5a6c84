load mac

# on_shadow DOMAIN: whether the kernel lets it write the shadow file, and whether it is permissive.
on_shadow() {
	local class=/sys/fs/selinux/class/file allowed flags
	{
		printf 'system_u:system_r:%s:s0 system_u:object_r:shadow_t:s0 %s' "$1" "$(cat $class/index)" >&5
		read -r allowed _ _ _ _ flags < <(cat <&5 && echo)
	} 5<>/sys/fs/selinux/access
	echo "$((0x$allowed >> ($(cat $class/perms/write) - 1) & 1)) $((0x$flags & 1))"
}

@test "SELinux: the label is read back from inside, and no domain of ours is let off" {
	prints Enforcing getenforce
	prints system_u:system_r:agentjail_t:s0:c0,c512 as bot "$LABEL"
	prints system_u:system_r:agentjail_t:s0:c0,c513 as peer "$LABEL"
	says agentjail_monitor_t ps -o label= -p "$(jails_of bot monitor)"
	says agentjail_sandboxed_warden_t ps -o label= -p "$(jails_of bot warden)"
	local domain
	prints '1 0' on_shadow useradd_t
	for domain in agentjail_{,shell_,build_,monitor_,sandboxed_warden_,broker_}t; do
		prints '0 0' on_shadow "$domain"
	done
}

@test "SELinux: it alone refuses a shared secret, and check names the label that is needed" {
	share_a_secret
	chcon -R -t shadow_t /etc/ssl/private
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

@test "SELinux: a socket in a share is shut" {
	make_share
	serve "$SHARE/socket" host
	policy "write = $SHARE"
	prints host as alice probe call "$SHARE/socket"
	fails EACCES as subject probe call "$SHARE/socket"
	prints own as subject "probe serve $SHARE/own own >/dev/null && probe call $SHARE/own"
}
