load ../ssh/helpers

# shellcheck disable=SC2034 # the tests use it
LABEL='tr -d "\0" </proc/self/attr/current'

setup() {
	logged=$(wc -l </var/log/audit/audit.log)
}

# Everything that the kernel has refused to a process of ours since the test began.
denials() {
	local mark=mark-$RANDOM$RANDOM
	auditctl -m $mark
	eventually grep -q $mark /var/log/audit/audit.log
	tail -n "+$((logged + 1))" /var/log/audit/audit.log |
		grep -aE 'denied .*context=[^ ]*agentjail|DENIED.*profile="agentjail(-[a-z]+)?"' || true
}

# Shares a dummy secret that its mode, the mount tree and Landlock all let subject read.
share_a_secret() {
	SECRET=/etc/ssl/private/dummy
	afterwards mv /etc/ssl/private.saved /etc/ssl/private
	mv /etc/ssl/private /etc/ssl/private.saved
	afterwards rm -r /etc/ssl/private
	mkdir -m 755 /etc/ssl/private
	echo dummy >$SECRET
	policy 'read = /etc/ssl/private'
}

policy_is_needed_unless_optional() {
	policy
	refused 'or set optional = mac'
	fails 'does not enforce' agentjail doctor
	policy 'optional = mac'
	prints agentjail once subject uname -n
}
