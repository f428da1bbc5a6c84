jailsh(8) "agentjail"

# NAME

jailsh - the login shell of an agent

# SYNOPSIS

*jailsh* [*-c* _COMMAND_]++
*jailsh* *--help*

# DESCRIPTION

*agentjail add* makes *jailsh* the shell of an agent's account, and sshd starts it for each command,
shell or subsystem. It interprets nothing. It has the command run in the jail that
*pam_agentjail*(8) opened for the login, passes signals on, relays the terminal, and ends as the
command ends. It is not set-uid, and anywhere else, as under *su*(1), it refuses to run anything.

The command runs in the workspace, under the *shell* of *agentjail.conf*(5). Stdout carries the
command's bytes and nothing else; agentjail's own lines go to stderr. An interactive login at a
terminal begins with two lines that point to *agentjail status*.

# OPTIONS

*-c* _COMMAND_
	Runs the command. Without it, the shell runs as a login shell.

*--help*
	Prints the usage.

*--init*
	For the builder alone, which starts *jailsh* as a jail's first process. That process confines
	itself once, and every command is a fork of it.

# SUDO

Under *user = sudo*, the jail's *sudo* is *jailsh*. It has the init start the command as the jail's
own root, which is no user of the host, and asks for no password. The command is in the audit log.
It takes these options of *sudo*(8), and their long forms: *-u*, *-g*, *-D*, *-E*, *-H*, *-i*, *-s*,
*-n*, *-l*, *-v*, *-k* and *-S*. A jail can run 128 such commands at once.

# ENVIRONMENT

A command's environment is built anew, and the later wins:

. LANG=C.UTF-8.
. From the session: TERM, COLORTERM, NO_COLOR, LANG, LANGUAGE, LC\_\*, TZ, GIT_PROTOCOL, SSH_CLIENT,
  SSH_CONNECTION, SSH_ORIGINAL_COMMAND, what *pass_env* names, and SSH_AUTH_SOCK under
  *forward_agent*.
. PATH, HOME, USER, LOGNAME, SHELL, XDG_RUNTIME_DIR, and at a terminal SSH_TTY.
. The policy's *env* and *secret*.

A *base* adds its image's variables. A credential adds its *variable*, and SSL_CERT_FILE and the
like, which lead to the jail's authority.

The session's umask holds, and its resource limits where they are lower than the jail's.

# EXIT STATUS

That of the command. If a signal killed the command, the same signal ends *jailsh*.

*254*
	The command could not start or was cut off, or the jail has ended. A line on stderr says why.

*2*
	Wrong usage.

# SEE ALSO

*agentjail*(8), *agentjail.conf*(5), *pam_agentjail*(8)

_@DOCDIR@/architecture.md_
