agentjail.conf(5) "agentjail"

# NAME

agentjail.conf - what an agent's jail allows

# SYNOPSIS

_/etc/agentjail.conf_++
_/etc/agentjail.conf.d/\*.conf_

# DESCRIPTION

agentjail reads _/etc/agentjail.conf_ and then the drop-ins, in name order, at each login of an
agent, and on *agentjail edit* and *agentjail reload*. A change also reaches the jails that are
running; see *Changing a live jail*.

An error in a section refuses the agents to whom that section applies, and an error in a *[tool]*
refuses runs of that tool. All agents are refused while a header is mistyped, or while anyone but
root can change a file or a directory above it. People are not affected.

The pages that are named here as _\*.md_ are in _@DOCDIR@_.

# SECTIONS

A file has lines of _KEY_ = _VALUE_ under these headers. For an agent they apply in this order,
after the built-in values, and the later wins.

*[defaults]*
	For every agent.

*[profile* _NAME_*]*
	For the agents whose *profile* it is, after the profiles that it inherits from. A profile sets
	only what it names.

*[group* _NAME_*]*
	For the agents in that Unix group. Two groups of one account that disagree are an error, since
	groups have no order. Where _nsswitch.conf_ names a directory server for groups, a group that
	cannot be found may be one that the server is failing to report. Its section then refuses all
	agents, unless it only adds shares, hosts, system calls, devices, tools or credentials.

*[account* _NAME_*]*
	For that agent.

Three kinds of section stand apart. A *[tool* _NAME_*]* is the policy of a tool's own jail; see
*Tools*. A *[credential* _NAME_*]* defines a token; see *Credentials*. An *[owners* _GROUP_*]* lets
people add agents of their own; see *Owners*.

- A later file overrides an earlier one. Two values for one key, section and file are an error.
- Lists add up, and an empty value clears the list. *env*, *secret*, *may_request* and *alert* take
  one entry a line, and the later entry for a name, a grant or a count wins. *http* and *push* also
  take one entry a line.
- *hide*, *deny* and *deny_syscalls* beat every allowance and grant. Between *read* and *write* the
  longer path wins, and for the same path the later section.

# SYNTAX

Lines
	UTF-8, with LF, CRLF or CR, with or without a byte order mark, indented as you like.

Letter case
	Free in keys, keywords, units and profile names; exact in accounts, groups and paths.

Comments
	From "#" or ";" at the start of a line or after a space.

Lists
	Items between commas or spaces. Repeat the key to go on in another line. A list is shown below
	with "...", and is empty unless a default is given.

_PATH_
	Absolute, without "..". Only *hide* takes wildcards. Quote one that has a space or a comma.
	"/a /b" is refused as two paths, unless the host has a directory "/a ".

_SIZE_
	512M, 2G, 2GB or 1.5 GiB, all in powers of 1024. Only 0 may go without a unit.

_MEMORY_
	A size, or a share of the host's RAM such as 25%.

_TASKS_
	A number, or a share such as 25% of what the host allows: the less of _kernel.pid_max_ and
	_kernel.threads-max_.

_RATE_
	Bytes a second, such as 50M/s.

_TIME_
	90s, 1h30m or 2 days.

No limit
	*unlimited*, for any amount but *scratch* and *max_grant_time*.

*yes*, *no*
	Also true and false, on and off, 1 and 0.

Anything else is an error that names the file, the line and a way to mend it. A file may have 1 MiB
and a line 64 KiB. There may be 1024 drop-in files, 1024 entries in a list, and 8 profiles in a
chain.

# KEYS

## Structure

*profile* = _NAME_ (default: dev)
	The profile to apply. Not in a *[profile]*.

*inherit* = _NAME_
	The profile that this one starts from. Only in a *[profile]*.

*optional* = _LAYER_...
	Layers that the host may lack: *limits*, *landlock*, *mac* and *bpf*. _hosts.md_ says what is
	lost with each.

## Limits

*memory* = _MEMORY_ (default: 25%)
	For one jail. At the limit, the kernel kills a process of it. At least 16M.

*swap* = _MEMORY_ (default: 0)
	For one jail.

*cpu* = _PERCENT_ (default: unlimited)
	For one jail; 100% is one core. All agents together have weight 20, against 100 for people.

*tasks* = _COUNT_ (default: 2048)
	Processes and threads of one jail. At least 8.

*io* = _RATE_ (default: unlimited)
	For one jail, on each disk and in each direction. At least 64K/s.

*scratch* = _MEMORY_ (default: 1G)
	All that is temporary: _/tmp_, _/var/tmp_, _/dev/shm_ and the overlay. One inode for each 4K.
	Counts towards *memory*. At least 4M.

*open_files* = _COUNT_ (default: unlimited)
	For each process. Unlimited leaves it to the host's *limits.conf*(5). At least 16.

*max_time* = _TIME_ (default: unlimited)
	The jail ends this long after it began.

*idle_timeout* = _TIME_ (default: unlimited)
	The jail ends after this long without a running command, terminal traffic or loopback traffic.
	A shell that waits at a terminal is idle.

*max_output* = _SIZE_ (default: unlimited)
	What one command may send to the client, stdout and stderr together. There it is killed, with
	status 254.

*account_memory* = _MEMORY_ (default: 50%)++
*account_cpu* = _PERCENT_ (default: unlimited)++
*account_tasks* = _TASKS_ (default: 25%)
	For all jails of the account together. A default is lowered to two thirds of the total for all
	agents, and raised to what one jail has or may ask for.

*max_jails* = _COUNT_ (default: 64)
	Live jails of the account. One that has ended takes no place while its last snapshot is made.
	The account's connections to shared jails are held to 256, or to this number if that is more.

*disk* = _SIZE_ (default: 10G)
	The workspace, with one inode for each 16K. At least 1M. The default holds only where quotas
	exist. Elsewhere, and in writable shares, a jail ends before it fills the filesystem, unless
	this is *unlimited*; see _hosts.md_.

*owner_memory* = _MEMORY_ (default: 50%)++
*owner_tasks* = _TASKS_ (default: 25%)
	For all agents of one *owner* together. Only in *[defaults]*.

*total_memory* = _MEMORY_ (default: 75%)++
*total_tasks* = _TASKS_ (default: 50%)
	For all agents together. Only in *[defaults]*.

An agent that runs into a limit gets one line on stderr, such as "agentjail: limit reached: memory =
64M: a process was killed". For *cpu* and *io* it comes when a command was slowed by a second or
more. A jail may also have 256 channels and 64 terminals, and an account 64 groups.

## Lifetime

*scope* = *connection* | *key* | *account* (default: account)
	Which logins share a jail: each connection has its own, or all with one key do, or all of the
	account.

*linger* = _TIME_ (default: 24h)
	How long a shared jail waits after its last connection. *max_time* and *idle_timeout* still
	apply.

With *workspace = ephemeral*, the defaults are *connection* and 0s. The first login after a
lingering jail has ended gets one line on stderr that says why, and what went with it.

Under *scope = key*, certificates share a jail if they have the same authority and key id, and a
login without a key has a jail to itself. sshd names the key late, so under that scope a failure to
build the jail shows in the audit log and may not reach the client.

## Changing a live jail

A live jail takes new hosts, limits, ceilings, shares, *hide*, tools, alerts, variables and secrets
in place. Variables and secrets hold for the commands that start afterwards. What is taken away ends
at once: connections are reset, processes that use a path are killed, and grants that no ceiling
covers any more end. A change of *upstream_proxy* or *max_connections* resets all connections.

These need a new jail:

- A change of *scope*, *base*, *device*, *workspace*, *user*, *capabilities*, *nesting*, *runtime*,
  *settings_for*, *shell*, *forward_agent*, *syscalls*, *allow_syscalls*, *deny_syscalls*, *watch*,
  *log_programs* or the account's groups.
- Setting *tools*, *notify* or *mode = learn* in a jail that started without it.
- A new *host* of a credential, and the first credential with a *command*.
- A *hide* or *read* within something writable, in a jail that started without any. The old jail
  loses that path too.
- A writable path directly below _/_, in _/etc_, _/opt_, _/run_ or _/usr_, or in a read-only share
  directly below _/_. Without root inside, a jail has room for twelve other new places.
- Taking back a *hide* outside the shares, and a *scratch* below what is in use.

The old jail is then stale. It takes all that it can of the new policy, and runs on until it ends or
you end it. Logins get a new one, and *agentjail run --jail* still reaches the old. While it only
lingers, it does not count towards *max_jails*.

## Files

*base* = _PATH_ | _NAME_ (default: /)
	An unpacked root filesystem, or an image of *agentjail base import*, in place of the host's
	system. An image's variables are set too, before those of *env*.

*read* = _PATH_...
	Shares: directories or files of the host, shown read-only at the same path.

*write* = _PATH_...
	The same, writable.

*hide* = _PATH_...
	Paths in the jail that cannot be opened, listed, moved or made. Within a name, \* stands for any
	characters and ? for one. The name \*\* stands for any directories, as in /srv/app/\*\*/.env.

*device* = _PATTERN_...
	Character devices, by path or by a pattern such as /dev/ttyUSB\*. A directory stands for all in
	it. *@nvidia* and *@amd* stand for that maker's GPUs; see _hosts.md_.

*workspace* = *persistent* | *ephemeral* (default: persistent)
	An ephemeral one is an empty home that goes with the jail.

A share gives just what the account has on the host, by owner, group and ACL. In a read-only share,
other users' files show as nobody's, and their sockets and FIFOs are shut. git is told to trust
other users' files. A share is refused if it is missing, passes through a symbolic link, holds
a mount of the kernel's own such as a _/proc_, or overlaps agentjail's own files, _/etc/ssh_,
_/proc_, _/sys_ or _/dev_ under any name. A program cannot save a shared single file by renaming, so
share its directory. For shares on NFS, see _hosts.md_.

A live jail follows the host. When the host replaces a share or mounts something there, the jail
gets the new one, and a share that is missing is closed until it is back. A process that is in the
old directory stays there, as it would on the host. Changes in _/usr_, _/opt_ and _/etc_ show within
two seconds, also when a tree directly below _/opt_ is replaced. A new mount within _/usr_, and a
replaced *base*, need a new jail.

*hide*, and a *read* within a *write*, hold by name for the jail's whole life, also when the host
makes or replaces the path later. If that cannot be kept up, the jail ends. *hide* also covers the
copies that editors and rsync keep beside a file, and the other names that the host's links and bind
mounts give it when the jail starts. A hidden path that passes through a link within a share or the
workspace refuses the login, since the agent could change the link.

A person's git runs what a repository's settings name. So in a writable share, another user's git
directory is read-only, with its hooks and each file that its settings run or include. Where such a
file is missing, its directory is read-only. To let the agent commit there, name that _.git_ in
*write*. Each writable share is searched for repositories when a jail starts, and one that the host
makes later is covered a moment afterwards.

In a jail that has or may ask for a writable share, no file can be made set-uid or set-gid,
anywhere: *chmod*(2) drops those bits, and creating a file with them fails with EPERM. Directories
keep their set-gid bit.

In a writable share, other users keep their ids, so that a copy of a file keeps its ACL. That holds
for ids below 65533, and for 16 larger ones from the ACL of the share's top directory. With
*capabilities*, all show as nobody, and a copy loses their ACL entries.

*agentjail check* warns of a socket in a writable share, of a writable single file, of a share that
the account has no right to use, and of one that an agent writes and another reads. It looks at up
to 100,000 entries of each.

The rest of the jail's root is the list in _@DATADIR@/root.list_, and the host's system accounts
(ids below 1000). Of the files in _@DATADIR@/settings.list_, such as _/etc/pip.conf_ and apt's
sources, a jail gets copies without comments, credentials and proxies.

With *base*, the root is all of that but its _/dev_, _/home_, _/proc_, _/run_, _/sys_ and _/tmp_.
Only root may be able to replace a base, and no jail changes it. With root inside, anyone must be
able to enter it. For sftp, it needs *sftp-server*(8) where the host has it.

The agent can read and write each *device*, and a cgroup filter refuses all others. A node that only
root may use must be named in full: patterns and directories leave it out. There may be 256. Disks,
consoles, ptys and the machine's memory are refused, and so is a pattern that matches nothing. That
check only catches mistakes: serial ports and all other drivers are yours to judge.
## Process

*user* = *self* | *root* | *sudo* (default: self)
	With *root*, the agent is uid 0 inside, and the whole root is writable. With *sudo*, it is an
	ordinary user, whose *sudo* runs a command as the jail's own root; see *jailsh*(8).

*capabilities* = _CAPABILITY_...
	For *user = root*: any of *chown*, *dac_override*, *fowner*, *fsetid*, *kill*, *setgid*,
	*setuid* and *net_bind_service*. Under *user = sudo*, root has them all.

*nesting* = *yes* | *no* (default: no)
	Lets the agent make namespaces and mounts, for its own sandboxes and containers. _nesting.md_
	says what that gives up, and what cannot go with it.

*runtime* = *native* | *gvisor* (default: native)
	With *gvisor*, commands run on gVisor's kernel, within the jail. See _nesting.md_.

*settings_for* = _PROGRAM_...
	Gives *claude*, *codex* or *gemini* system-wide settings that tell it of the jail. See
	_agents.md_.

*shell* = _PATH_ | *none* (default: /bin/bash)
	The shell inside. With *none*, the account has only its *tools*.

*env* = _NAME_=_VALUE_
	A variable. Nothing is expanded; a value with "$" goes in single quotes.

*pass_env* = _NAME_...
	Variables to take from the session, by name or by a pattern with "\*", beyond those that
	*jailsh*(8) always passes. Over SSH they also need sshd's *AcceptEnv*.

*secret* = _NAME_ _PATH_
	The text of a file that only root can read, as a variable. Up to 64 KiB; a last line end is
	dropped. It is masked in the log and in recordings. The agent can print it, so for a token that
	goes to a server over HTTPS, use *credentials*.

*forward_agent* = *yes* | *no* (default: no)
	Makes the client's ssh-agent (*ssh -A*) usable inside. 

Under *user = root*, root inside is the account outside: that is who owns its files in the workspace
and in shares. Without *chown*, "tar -x" and "cp -a" cannot keep owners. PostgreSQL and Claude Code
refuse to run as root, so use *sudo* for those. There, root is another of the jail's own ids, and
cannot make files in a share.

What root changes in the system counts towards *scratch* and goes with the jail. Files that only the
host's or the base's root may read stay unreadable.

## System calls

*syscalls* = *dev* | *debug* | *strict* | *single* (default: dev)
	A shipped list; see *PROFILES*.

*allow_syscalls* = _CALL_...
	Calls to add.

*deny_syscalls* = _CALL_...
	Calls to take away.

A call that is not on the list fails with ENOSYS. With *tools*, every list has recvmsg. *nesting*
allows namespaces, setns, mount, umount2, pivot_root and chroot. Otherwise no setting or grant
allows any of these:

- io_uring, bpf, perf, userfaultfd, keyrings, mounts, setns, clone3, modules, kexec and port I/O
  fail with ENOSYS.
- A clone or unshare of a namespace, TIOCSTI, TIOCLINUX and TIOCSETD fail with EPERM.
- Sockets other than Unix, TCP, UDP, ping, and netlink for routes, diagnostics and uevents fail with
  EAFNOSUPPORT or EPROTONOSUPPORT.
- A seccomp listener fails with EINVAL.
- A call through a foreign ABI (i386, x32) kills the process.

## Network

_network.md_ says what each rule covers, and lists the presets.

*allow* = _RULE_...
	Hosts that the jail may reach over TCP: _NAME_:_PORT_, \*._NAME_:_PORT_,
	_ADDRESS_[/_BITS_]:_PORT_ or @_PRESET_.

*deny* = _RULE_...
	Hosts that it may not. The port is optional.

*quiet* = _RULE_...
	Hosts whose denials get no hint, such as a program's telemetry. They are still logged. The port
	is optional.

*allow_private* = _ADDRESS_[/_BITS_]...
	Private addresses to which allowed names may lead.

*upstream_proxy* = _HOST_:_PORT_ [_PATH_] | *none* (default: none)
	An HTTP proxy, and the file with its password.

*no_proxy* = _HOST_[:_PORTS_]...
	Hosts and ranges, written as in *deny*, that are reached without *upstream_proxy*. It allows
	nothing.

*bandwidth* = _RATE_ (default: unlimited)
	For one jail, in each direction. At least 1K/s.

*max_connections* = _COUNT_ (default: 8192)
	Open at once, for one jail.

## Credentials

_credentials.md_ describes these. All but the first are only for a *[credential]*.

*credentials* = _NAME_...
	The *[credential]* sections whose values are added to the jail's requests. The jail cannot read
	them. A credential opens no host; *allow* does.

*service* = *github* | *gitlab* | *anthropic* | *openai* | *gemini* | *npm* | *huggingface*
	Gives *host*, *header*, *basic_user* and *variable* their values for that service, unless they
	are set. For a forge, it also keeps the API from moving refs.

*host* = _NAME_:_PORT_...
	The hosts that get it, each by its exact name.

*header* = _NAME_: _TEXT_
	The header that carries it, with {} for the value.

*basic_user* = _NAME_
	Sends it as this user's password. If *header* is set too, only git's requests go that way.

*file* = _PATH_
	A file that only root can read, with the value on one line.

*command* = _PATH_
	A program of root's that prints the value. It runs as root, without arguments. A second line
	can say for how many seconds the value is good.

*variable* = _NAME_...
	Variables that are set to a stand-in, for programs that will not start without a token.

*http* = _METHOD_ _PATTERN_ [*ask*]
	Requests that get it. Without such a line, all do but a git push. With *ask*, each waits for an
	admin or the agent's owner.

*push* = _REPOSITORY_ _REF-PATTERN_ [*delete*] [*ask*]
	Refs that git may create and move, or with *delete* may delete.

## Requests

_grants.md_ describes these, and _tools.md_ tools.

*may_request* = _GRANT_ *auto* | _GRANT_ *ask*
	A ceiling: the most that the agent can ask for, at once or with an admin's approval. A _GRANT_
	is *read:*_PATH_, *write:*_PATH_, *net:*_RULE_, *syscall:*_CALL_, or a limit such as memory:8G.

*max_grant_time* = _TIME_ (default: 1h)
	The longest that one grant lasts.

*notify* = _PATH_ | *none* (default: none)
	A program that is told of each request that waits, and of each alert.

*mode* = *enforce* | *learn* (default: enforce)
	With *learn*, public hosts and further system calls are let through, and noted.

*waive* = _FINDING_...
	Findings of *agentjail check --strict* that you accept: *tool-scope*, *tool-writable*,
	*share-secret*, *share-git*, *exfiltration* and *nesting*. *nested-write* allows writable
	shares with *nesting* or gVisor.

## Owners

_owners.md_ describes these. An *[owners* _GROUP_*]* takes *profile*, for the agents that the
members of that Unix group add, and the last two keys below.

*owner* = _USER_ | %_GROUP_ | *none* (default: none)
	Who may run this agent without root. An agent is never an owner.

*owners_group* = _GROUP_ | *none* (default: none)
	Only in an *[account]*, where an owner's *agentjail add* writes it. The agent has the profile of
	that *[owners]*, and is disabled while its owner is not in the group.

*max_agents* = _COUNT_ (default: 5)
	How many agents each member may add.

*may_give* = _GRANT_...
	The most that a member can give her agents with *agentjail grant*.

## Tools

*tools* = _NAME_...
	The *[tool]* sections that the agent may run.

*exec* = _PATH_
	Only in a *[tool]*: its program.

*args* = _PATTERN_...
	Only in a *[tool]*: shell patterns, of which each argument must match one.

*confirm* = *yes* | *no* (default: no)
	Only in a *[tool]*: has each run wait for an admin or the agent's owner.

*description* = _TEXT_++
*usage* = _TEXT_
	Only in a *[tool]*: what it does, and its arguments, as the agent reads them. Up to 400 bytes
	each.

## Watching and undoing

_watching.md_ and _state.md_ describe these.

*log_programs* = *yes* | *no* (default: yes)
	Logs each program that starts, with its arguments.

*record* = *yes* | *no* (default: no)
	Keeps the output of each terminal.

*watch* = *yes* | *no* (default: no)
	Has the kernel report each exec and more, through BPF LSM.

*alert* = _KIND_ _COUNT_ *in* _TIME_ _ACTION_
	Goes off at that many events in that time. The action is *log*, *freeze* or *kill*. Six rules
	that only log are built in.

*state* = _RELATIVE-PATH_...
	Files and directories in the workspace that are versioned.

# PROFILES

These are shipped. To change one, make your own that inherits from it.

*dev*
	Everyday work: every call that acts only on the jail's own processes, files and sockets.

*debug*
	*dev* and ptrace within the jail, for gdb, strace and AddressSanitizer.

*strict*
	A shell and coreutils, on at most 92 calls. No sockets and no threads. The *timeout* and *cp -a* of
	uutils also need *allow_syscalls = socketpair recvfrom rt_sigtimedwait fchown fgetxattr fsetxattr*.

*single*
	One program for each command, on at most 60 calls. No shell, no fork and no further exec.
	Quotes work in the command; pipes, variables and patterns are refused.

*sealed*
	*strict*, and nothing outlasts the login. The workspace is ephemeral, and the jail ends with
	its connection. It drops the *write*, *device*, *allow*, *allow_syscalls*, *may_request*,
	*tools*, *credentials*, *forward_agent* and *mode* of *[defaults]*. A *[group]* or *[account]*
	can add them.

The next are for named agents; see _agents.md_. A profile of your own with such a name takes its
place.

*claude*
	Claude Code.

*codex*
	Codex.

*gemini*
	Gemini CLI.

*openclaw*
	OpenClaw's SSH back end.

*vscode*
	VS Code's server.

# EXAMPLES

An agent that builds with more memory than the others, reads a data set but for one directory,
fetches from two places, and may ask to publish:

```
[defaults]
memory = 2G

[account bot]
memory      = 8G
read        = /srv/datasets
hide        = /srv/datasets/private
allow       = github.com:22 @pypi
may_request = write:/srv/releases ask
```

# SEE ALSO

*agentjail*(8), *jailsh*(8), *pam_agentjail*(8)

_configuration.md_, _recipes.md_
