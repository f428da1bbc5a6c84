#!/bin/sh
# hook.sh upgraded|removing PATH-OF-AGENTJAIL
# What the deb, the RPM and "make uninstall" do to a host. One that is not set up stays as it is.
set -eu
agentjail=$2
profile=/etc/apparmor.d/agentjail
module_copy=/var/lib/agentjail/selinux-loaded.cil

warn() {
	echo "agentjail: $*" >&2
}

with_systemd() {
	[ ! -d /run/systemd/system ] || systemctl "$@" || warn "systemctl $* failed"
}

# New programs may need a new policy or new PAM lines. Until they have them, agents may be refused,
# which is no reason to leave the package manager stuck.
upgraded() {
	[ -e /etc/pam.d/agentjail ] || return 0
	with_systemd daemon-reload
	"$agentjail" setup || warn 'mend that, and then run "agentjail setup"'
}

unload_policies() {
	if [ -e $profile ]; then
		! grep -qs '^agentjail ' /sys/kernel/security/apparmor/profiles ||
			apparmor_parser --remove $profile || warn "the AppArmor profile stays until a reboot"
		rm $profile
	fi
	if [ -e $module_copy ]; then
		semodule --remove agentjail || warn "the SELinux module stays"
		rm $module_copy
	fi
}

# Only the program can have sshd deny agents, so it must stay until it has.
removing() {
	if [ -e /etc/pam.d/agentjail ] || grep -qs '^# BEGIN agentjail' /etc/pam.d/*; then
		with_systemd stop 'agentjail@*.service'
		"$agentjail" setup --undo || { warn "not removed; mend that, and try again" && exit 1; }
	fi
	unload_policies
}

case $1 in
upgraded) upgraded ;;
removing) removing ;;
*) warn "hook.sh knows no $1" && exit 2 ;;
esac
