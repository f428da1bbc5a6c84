load helpers

PROGRAMS=(/usr/local/bin/{agentjail,jailsh} /usr/local/libexec/agentjail/* /usr/lib/*/security/pam_agentjail.so)

@test "every program is position-independent, with full RELRO and no executable stack" {
	local program headers
	equal 16 ${#PROGRAMS[@]}
	for program in "${PROGRAMS[@]}"; do
		headers=$(readelf -Whld "$program" | tr -s ' ')
		contains 'Type: DYN' "$headers"
		contains GNU_RELRO "$headers"
		contains BIND_NOW "$headers"
		contains ' RW ' "$(grep GNU_STACK <<<"$headers")"
		says __stack_chk_fail nm "$program"
		says printf_chk nm "$program"
	done
}

@test "nothing is setuid, and nothing runs while no agent is logged in" {
	prints '' find "${PROGRAMS[@]}" -perm /6000
	once bot true
	eventually exits 1 pgrep -f '^(agentjail|jailsh)'
}

@test "the module brings only libpam into sshd, and exports only its hooks" {
	equal 'libpam.so.0 libc.so.6' "$(objdump -p "${PROGRAMS[-1]}" | awk '/NEEDED/ { print $2 }' | xargs)"
	equal 'pam_sm_acct_mgmt pam_sm_authenticate pam_sm_close_session pam_sm_open_session pam_sm_setcred' \
		"$(nm -D --defined-only -j "${PROGRAMS[-1]}" | xargs)"
	omits NEEDED objdump -p /usr/local/bin/jailsh
}

# Last, since nothing brings the programs back.
@test "make uninstall ends jails, leaves agents denied and people in, and keeps workspaces" {
	as bot 'echo kept >work'
	make -s -C /src uninstall
	prints '' find /usr/local /usr/lib/*/security /etc/pam.d -name '*agentjail*' -o -name jailsh
	has_no_jail bot
	serve 4123 host
	fails 'Permission denied' once bot -W localhost:4123
	prints host once alice -W localhost:4123
	prints kept cat "$WORK/bot/work"
}
