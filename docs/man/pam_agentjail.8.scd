pam_agentjail(8) "agentjail"

# NAME

pam_agentjail - open an agent's jail for a login

# SYNOPSIS

*pam_agentjail.so*

# DESCRIPTION

For each login of an agent, this module starts a builder, which reads *agentjail.conf*(5) and builds
or finds the jail. It then moves sshd's child into the jail's cgroup, its network namespace and a
nearly empty, read-only root. So what sshd does without a shell, such as port forwards, stays within
the jail too. *jailsh*(8) does the rest.

It acts for a member of the group *agentjail-agents*, and for any account whose shell is *jailsh*.
For anyone else it reads no configuration and starts nothing.

When the policy or a layer cannot be applied, the login is refused. The reason goes to syslog and
the audit log, and to the client as "agentjail: login refused: ...". sshd does not pass the
reason on after a password login, or when a session module refuses. No refusal counts towards sshd's
*PerSourcePenalties*, so people at the same address still log in.

Do not add the module by hand. *agentjail setup* puts its lines first in sshd's stack, between
"BEGIN agentjail" and "END agentjail", and *agentjail doctor* checks that they still are. In those
lines, people jump over the module with *pam_succeed_if*(8), so a missing module refuses agents
only. Without the lines, sshd refuses agents by itself, since it cannot find their
*ChrootDirectory*.

An agent's session stack ends at the module, which runs the rest of sshd's session stack itself. So
a gate by *pam_exec*(8) holds for agents, and so does *pam_umask*(8). It leaves out modules that
would start something outside the jail, or move, label or write for sshd's process: *pam_systemd*,
*pam_env*, *pam_motd*, *pam_mail*, *pam_selinux*, *pam_namespace*, *pam_mount*, *pam_mkhomedir* and
their like.

A *ForceCommand* runs inside the jail, where it cannot be a gate. So one that applies to an agent
refuses its login, unless it stands under a *Match* that names that user or the group
*agentjail-agents*.

It needs *UsePAM yes* in *sshd_config*(5), and follows the order in which OpenSSH calls PAM. It is
not for other login programs. _@DOCDIR@/architecture.md_ has that order.

# OPTIONS

None. Arguments are ignored.

# MODULE TYPES PROVIDED

All three are needed.

*auth*
	Never vouches for anyone. It is there for *pam_setcred*(3), in which sshd's child enters the
	jail. A child that cannot enter exits, since sshd would ignore an error and carry on outside.

*account*
	Builds or finds the jail.

*session*
	Runs the host's session modules and logs the login. At its end, leaves the jail.

# RETURN VALUES

*PAM_SUCCESS*
	The agent has its jail, or has left it.

*PAM_PERM_DENIED*
	From *account*: the agent is refused.

*PAM_SESSION_ERR*
	From *session*: the agent is refused, perhaps because the *auth* line was skipped.

*PAM_IGNORE*
	The account is not an agent's. Also every return from *auth*.

# FILES

_/etc/pam.d/sshd_
	Starts with the lines of _@DATADIR@/pam/login_.

_/etc/pam.d/agentjail_
	The stack of *agentjail run* and *agentjail verify*.

_/etc/pam.d/cron_, _/etc/pam.d/crond_, _/etc/pam.d/atd_
	Where they exist, start with a line that refuses agents, whose jobs would run outside a jail.

_/run/agentjail/pam/_
	sshd's session stack as it runs for agents, copied at each login.

_@LIBEXECDIR@/agentjail-build_
	The builder. Once the jail stands, it becomes the jail's monitor, _agentjail-monitor_.

# SEE ALSO

*agentjail*(8), *agentjail.conf*(5), *jailsh*(8), *pam.conf*(5), *sshd*(8)
