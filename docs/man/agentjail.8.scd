agentjail(8) "agentjail"

# NAME

agentjail - confine the SSH logins of AI agents

# SYNOPSIS

*agentjail* _COMMAND_ [_ARGUMENT_...]++
*agentjail* [_COMMAND_] *--help*++
*agentjail* *--version*

# DESCRIPTION

An agent is an account whose every login runs in a jail: commands, shells, sftp, scp, rsync, git and
port forwards. *pam_agentjail*(8) opens the jail, *jailsh*(8) runs commands in it, and
*agentjail.conf*(5) says what it allows. *agentjail* sets the host up, and manages the agents and
their jails. All its commands on the host need root, but for *check*, *show* and *project*.

An owner needs no root for her own agents. She can use *add*, *key*, *remove*, *agents*, *run*,
*list*, *kill*, *restart*, *freeze*, *thaw*, *log*, *report*, *requests*, *approve*, *deny*,
*grant*, *revoke*, *why*, *snapshot*, *history* and *rollback*. See _owners.md_.

A jail has a smaller program of the same name, for the agent; see *INSIDE A JAIL*.

_NAME_ is an agent's account. _JAIL_ and _ID_ are twelve hexadecimal digits, as *list* and
*requests* print them. The first digits of an _ID_ will do. Sizes and times are written as in
*agentjail.conf*(5). *--json* prints JSON in place of text, with sizes in bytes, times in seconds,
and null for unlimited.

The pages that are named here as _\*.md_ are in _@DOCDIR@_.

# THE HOST

*setup* [*--storage* _SIZE_ | *--undo*]
	Puts agentjail's lines first in the PAM stacks of sshd, cron and at, writes a drop-in for
	sshd, loads the AppArmor or SELinux policy, and reloads sshd if it runs. A stack that took
	its rules from _other_ goes on doing so. It checks the result with *sshd -T*, and by trying a
	person's PAM stack before and after. On failure it puts every file back. It is safe to run
	again.

	If the configuration has owners, it writes their rule for sudo. So do *edit* and *reload*.

	*--storage* also moves the workspaces to a filesystem image of that size, at least 32M, which
	has the quotas that *disk* needs. See _hosts.md_.

	*--undo* denies agents in sshd, ends their jails, and then takes the PAM lines out. Accounts
	and workspaces stay. Keep the drop-in while any agent's account exists.

*edit* [_FILE_]
	Opens a copy of _/etc/agentjail.conf_, or of the drop-in _FILE_, in an editor. It replaces the
	file only if *check* finds no new fault, and no new line that a later file overrides. Otherwise
	it keeps your text, and says where. A *profile* that you choose replaces that of
	*add --profile*. Then it does as *reload*. If a live jail cannot take the change, it says so
	first, and at a terminal asks whether to go on.

*reload* [_NAME_]
	Applies the configuration and the secret files to the live jails, of that agent or of all. What
	is taken away ends at once. It names each jail that cannot take a setting; see *Changing a live
	jail* in *agentjail.conf*(5). An agent's next login does the same for its own jails.

*check* [*--json*] [*--strict*] [_FILE_ | *--as* _PLACE_ _FILE_ [_NAME_...]]
	Checks the configuration, and as root that this host can apply it to every agent. With _FILE_,
	checks that file alone, whoever owns it and on any machine.

	With *--as*, which needs root, checks the host's configuration as it would be with _FILE_ at
	_PLACE_: the full path of _/etc/agentjail.conf_ or of a drop-in, which need not exist. So a
	file can be tried, with the others and against this host, before it takes effect. Each _NAME_
	that is no agent yet is checked as one, with no group but *agentjail-agents*.

	*--strict* also fails on what is valid but unsafe, unless *waive* names it.
	_configuration.md_ lists those findings.

*show* [*--json*] _NAME_
	Prints the policy that the agent's next login gets, and where each value was set. JSON has
	*account* and *settings*, in which each key has a *value* and an *origin*.

*doctor* [*--json*]
	Says which layers the host has and how to get the others, and looks for ways around the jail.
	It mends nothing. It looks at *sshd -T* for each agent (PAM, forwards, internal-sftp), the
	order of the PAM stacks, accounts with *jailsh* outside the group, homes and keys that an agent
	can write, overlapping id ranges, cron and at jobs, lingering, and processes of an agent's uid
	outside any jail.

	It also tries each agent's login, as if from where it last came: sshd's *AllowUsers* and the
	like, PAM's account stack, and the building of its jail. That takes a snapshot, as at any
	login, and it warns of state that is not versioned. It says whether the host's git is new
	enough for *project*.

*verify* [*--json*] _NAME_
	Runs harmless probes in a new jail of the agent, which no login can join, against dummy targets,
	and prints what the kernel enforces.

*check*, *doctor* and *verify* print one finding a line, with the verdict *ok*, *warn* or *fail*,
and exit 1 if any fails. A layer that is absent but not required is a *warn*. JSON has *ok* and
*findings*, each with *verdict*, *name* and *message*.

# ACCOUNTS

A name has up to 63 letters, digits or any of "\_ . @ - + \\"; *useradd*(8) takes fewer.

*add* _NAME_ *--key* _FILE_ [*--profile* _PROFILE_]
	Makes the account, its range of ids and its workspace. _FILE_ has up to 256 public keys, as in
	_authorized_keys_; "-" is stdin, and *none* is no key. A line that starts with *cert-authority*
	admits that authority's certificates. A later account of the same name gets a new uid, a new
	range and an empty workspace.

	A key that sshd would not take is refused, with the reason. Afterwards the login is tried as
	*doctor* does, and a setting that would stop it is named.

	*--profile* writes _/etc/agentjail.conf.d/account-NAME.conf_, which *remove* takes away again
	unless you have changed it.

*add* _NAME_ *--adopt* [*--key* _FILE_] [*--profile* _PROFILE_]
	Takes over an account that exists. It ends the account's processes, moves its cron and at jobs
	to _/var/lib/agentjail/adopted/NAME_, and makes its home the workspace. A home on another
	filesystem is copied, and the original stays as _HOME.adopted_. The keys in the old home stop
	working, since the agent can change them. Leave out *--key* if sshd gets keys from elsewhere,
	as with *TrustedUserCAKeys*.

	It refuses root, system accounts, accounts that share a uid or a home, and administrators:
	those with rules in sudoers, or in a group such as sudo, wheel, docker or disk.

	For an account in a directory (LDAP, SSSD), first set its shell there to _@BINDIR@/jailsh_.
	agentjail adds it to the local group, and makes its home a link to a root-owned one, so the
	home must not be one that other hosts mount. *remove* leaves the directory's entry alone, and
	its logins are refused.

*agents* [*--json*]
	Lists the agents. JSON has *account*, *owner*, *profile*, *state*, *problem*,
	*seconds_since_use* and *disk*. The state is *running*, *lingering*, *idle*, *frozen*,
	*disabled*, *removed*, or *refused* for a *problem*. Without quotas, a workspace that takes over
	five seconds to measure has no *disk*.

*key add* _NAME_ [*--key*] _FILE_
	Adds keys, from a file as for *add*. A key that is there with other options is refused.

*key list* [*--json*] _NAME_
	Lists them. JSON has *fingerprint*, *type*, *comment* and *options*.

*key remove* _NAME_ [*--key*] _KEY_
	Removes a key, named by fingerprint, comment or file, and ends every jail that it has logged in
	to. A login that sshd has accepted already is refused, for ten minutes or until *key add*.

*key set* _NAME_ [*--key*] _FILE_
	Replaces all keys, in one step, with those of a file as for *add*. It ends the jails of each
	key that goes or gets other options. If the keys are the same, it prints "Nothing to change".

*disable* _NAME_
	Ends the agent's jails and refuses its logins. Its keys and workspace stay.

*enable* _NAME_
	Lets a disabled agent in again.

*remove* _NAME_ [*--purge*]
	Locks the account, ends its jails, and moves its workspace, keys and history to
	_/var/lib/agentjail/work/.removed/NAME_.

	*--purge* deletes the account and all its data, also its recordings and what was set aside. Its
	events stay in the log. It refuses while anything is mounted within that data.

# JAILS

*kill*, *freeze*, *disable* and *remove* work on a full disk, and wait at most two seconds for each
lock.

*run* *--as* _NAME_ | *--jail* _JAIL_ [*--* _COMMAND_ [_ARGUMENT_...]]
	Opens the agent's jail through PAM, without SSH, and runs the command or else a shell.
	Arguments arrive unchanged, and the exit status is the command's. *--jail* enters that very
	jail, also a stale one.

*list* [*--json*]
	Lists the live jails, and sweeps up after any whose monitor was killed. JSON has *jail*,
	*account*, *profile*, *layers*, *started*, *source*, *scope*, *connections*, *frozen*, *stale*,
	*mode*, *tool* in a tool's jail, *monitor* and *warden* (pids), and *usage*: *cpu_us*, *memory*,
	*tasks*, *read*, *written*, *sent*, *received*, *connections*, *denials*, *grants* and *waiting*.

	A jail is *stale* if it cannot take the settings in *stale_for*, so that logins get a new one.
	*needs_reload* says that the configuration has changes which it can take and has not yet.

*kill* [*--unused*] _JAIL_ | _NAME_ | *--all*
	Ends jails and closes their connections. With *--unused*, only those that have no connection
	and are not frozen, and it is no error if there is none.

*restart* _NAME_
	Ends the agent's jails, unless one is frozen. Its next login gets a fresh one, and is told so.

*freeze* _JAIL_ | _NAME_ | *--all*
	Stops jails where they are. While an account has a frozen jail, its logins are refused. No time
	limit ends a frozen jail.

*thaw* _JAIL_ | _NAME_ | *--all*
	Lets them go on.

*log* [_NAME_] [*--jail* _JAIL_] [*--kind* _KIND_,...] [*--since* _TIME_] [*--until* _TIME_] [*-f* | *--follow*] [*--json*]
	Prints the audit log and its rotated files, compressed or not, oldest first. It fails for a
	_NAME_ or _JAIL_ that neither the host nor the log knows. _audit.md_ lists the kinds of event.
	_TIME_ is a span back from now, such as 2h, or a moment in UTC, such as 2026-03-02T09:15.
	*--follow* starts near the end, or at *--since*, and goes on as events come. JSON is one object
	a line. In text, a command and its exit share one line, unless the exit comes much later.

*report* _NAME_ [*--since* _TIME_] [*--until* _TIME_] [*--json*]
	Sums up on one screen what the agent did, by default in the last 24 hours. _watching.md_ lists
	the sections. In JSON, each item has a *count*, and the times of the *first* and the *last*.

*metrics* [_FILE_]
	Prints metrics in Prometheus's text format, or replaces _FILE_ with them in one step. See
	_watching.md_.

# DECISIONS

_grants.md_ describes requests and grants, and _configuration.md_ learning.

*requests* [*-f* | *--follow*] [*--json*]
	Lists the requests that wait, the grants, and the requests that were refused outright in the last
	hour. JSON has *waiting*, *grants*, *given* and *refused*.

	*--follow* shows each request as it comes. On a terminal, one key decides it: *o* for once, *t*
	for a time, *a* for always, *n* for no with a reason, *s* to skip it. JSON is one object a line,
	whose *state* is *waiting* or *ended*.

*approve* _ID_ [*--for* _TIME_]
	Grants a request that waits, for the time that was asked or for that one, up to
	*max_grant_time*.

*deny* _ID_ [*--reason* _TEXT_]
	Refuses one. The agent is told the reason, of up to 200 bytes.

*grant* _NAME_ _GRANT_ [*--for* _TIME_ | *--always*] [*--reason* _TEXT_]
	Gives the agent that access in all its jails, for an hour unless you say otherwise.

*revoke* _ID_
	Ends a grant.

*why* *--as* _NAME_ [*--json*] [_QUESTION_]
	As inside a jail. The denials come from the last 16M of the log's current file. A question goes
	to the newest live jail, or else to one that is built for it. A path is also checked against
	the account's rights on the host.

*learn* [*--json*] [*--purge*] _NAME_
	Prints the profile for what *mode = learn* has seen. JSON has the lists *allow*,
	*allow_syscalls* and *read*. *--purge* forgets what has been seen.

# STATE

_state.md_ describes what is versioned, and how. A _REVISION_ is git's, such as HEAD~2.

*snapshot* [*--json*] _NAME_
	Commits the agent's state now. JSON has *commit*, *changed* and *left_out*.

*history* [*--json*] _NAME_ [_REVISION_ | *now*]
	Lists the snapshots, newest first, or shows the lines that one has changed. *now* shows those
	that have changed since the last. JSON has *commit*, *time*, *message*, *changes* and *left_out*.

*rollback* _NAME_ _REVISION_ [_PATH_...]
	Ends the agent's jails and puts its state back, or only those paths within the workspace.

*reset* _NAME_ [_REVISION_ | *none*]
	Ends its jails, and gives it a new workspace with that state, the newest, or none.

If the snapshot had left something out, both restore the rest and say so, and *rollback* exits 1.

# PROJECTS

_projects.md_ describes these. _NAME_ can also be _NAME_@_HOST_, which is reached by *ssh*(1). All
but *add* and *list* are run within the project's directory, and a _PATH_ is relative to where you
are.

*project add* _NAME_ _DIR_ [_PATH_...]
	Gives the agent its own copy of _DIR_. Ignored files stay behind, unless a _PATH_ names them.

*project diff* _NAME_ [_PATH_...] [*--stat*] [*--json*]
	Shows what the agent has changed, or with *--stat* only the summary, which does not count as
	having seen it. JSON has *changes*, each with *path*, *change*, *flags*, *target*, *added* and
	*removed*; *repositories*; *commits*; and the lines of the *patch*.

*project apply* _NAME_ [_PATH_...] [*-p* | *--patch*] [*--commits*]
	Merges the changes that you have seen with your files, and exits 1 after a conflict. *--patch*
	asks about each hunk. *--commits* also keeps the agent's commits on a branch.

*project undo* _NAME_ [_ID_]
	Takes back that *apply* or *undo*, or the last.

*project sync* _NAME_ [_PATH_...]
	Brings your newer work to the agent, and exits 1 after a conflict. A _PATH_ is as for *add*.

*project remove* _NAME_ [_DIR_] [*--force*]
	Deletes the agent's copy. Without *--force*, it refuses to drop work that you have not taken.

*project list* [*--json*]
	Lists your projects. JSON has *agent*, *directory*, *problem*, and how many *files* and
	*branches* wait.

# IMAGES

*base import* _NAME_ _SOURCE_
	Makes a container image a system that *base = NAME* can choose. _SOURCE_ is an image in a
	registry, such as docker.io/library/python:3, or the file of an OCI or Docker archive. _NAME_
	has up to 63 small letters, digits, dots, dashes and underscores.

	*skopeo*(1) and *umoci*(1) do the work, under a uid of their own and with the rest of the host
	read-only. They see *https_proxy*, *no_proxy* and the logins in *REGISTRY_AUTH_FILE*. Only the
	free disk space limits an image's size. Its files become root's, without set-id bits, devices,
	or write access for others. A failure leaves nothing.

*base list* [*--json*]
	Lists them. JSON has *name*, *source*, *imported* and *used_by*.

*base remove* _NAME_
	Deletes one, unless the configuration or a live jail has it.

# INSIDE A JAIL

*status* [*--json*]
	Says what the agent may read, write, reach and ask for, what persists, and its limits with
	their use. It names shares that the account has no right to use (*closed_shares* in JSON), and
	state that is not versioned (*state_problem*).

*why* [*--json*] [_QUESTION_]
	Lists the recent denials, each with what would allow it. Given a question, it tries nothing,
	and exits 0 if that is allowed and 1 if not. A question is *read* _PATH_, *write* _PATH_,
	*connect* _HOST_:_PORT_ or *syscall* _CALL_.

*request* _GRANT_ [*--for* _TIME_] [*--reason* _TEXT_] [*--wait* _TIME_] [*--json*] [*--* _COMMAND_...]
	Asks for a grant that lasts *--for* that long, or while the command runs. The exit status is
	then the command's. If an admin must approve, it waits as long as *--wait*, and the request
	stays after that. The *--reason* is logged and shown, and decides nothing. _grants.md_ has the
	forms of a _GRANT_, and the usual times. JSON has *id*, *grant* and *seconds*.

*release* _GRANT_ | _ID_ | *--all*
	Gives grants back, and withdraws pending requests whose caller has gone.

*tool* [*--reason* _TEXT_] [*--wait* _TIME_] [_TOOL_ [_ARGUMENT_...]]
	Runs one of the admin's tools, in a jail of its own, or lists them. The exit status is the
	tool's. The options are those of *request*, for a tool with *confirm = yes*.

*mcp*
	Serves *status*, *why*, *request*, *release* and the tools by the Model Context Protocol, on
	stdin and stdout. See _tools.md_.

*restart*
	Ends this jail, with all its processes and its _/tmp_. The next login gets a fresh one.

# EXIT STATUS

0 is yes, 1 is no or failed, and 2 is wrong usage. Messages go to stderr.

# ENVIRONMENT

*VISUAL*, *EDITOR*
	The editor of *edit*. Without either, it is *editor*(1) or *vi*(1).

*XDG_STATE_HOME*
	Where *project* keeps its files, in place of _~/.local/state_.

*NO_COLOR*, *CLICOLOR_FORCE*
	Tables have colour on a terminal. The first switches that off, and the second on elsewhere.

*SUDO_USER*
	The admin whom the audit log names for a command that changes something.

# FILES

_/etc/agentjail.conf_, _/etc/agentjail.conf.d/\*.conf_
	The policy.

_/etc/ssh/sshd_config.d/00-agentjail.conf_
	The drop-in for sshd, which *setup* rewrites.

_/etc/sudoers.d/zz-agentjail-owners_
	The owners' rule for sudo.

_/var/lib/agentjail/work/NAME_
	The agent's workspace, which is _/home/NAME_ inside.

_/var/lib/agentjail/home/NAME/.ssh/authorized_keys_
	Its keys, which only root can change.

_/var/lib/agentjail-bases/NAME_
	An imported image.

_/var/log/agentjail/audit.jsonl_
	The audit log.

# EXAMPLES

Set a host up, add an agent, and see that its jail holds:

```
agentjail setup
agentjail add bot --key bot.pub
agentjail verify bot
```

# SEE ALSO

*agentjail.conf*(5), *jailsh*(8), *pam_agentjail*(8), *sshd*(8)

_tutorial.md_, _troubleshooting.md_, _threat-model.md_
