#include "lib/policy/guarded.h"

#include "lib/base/layout.h"
#include "lib/base/path.h"

const struct guarded guarded_paths[] = {
	{ CONFIG_FILE, false, "agentjail's configuration" },
	{ CONFIG_DIR, false, "agentjail's configuration" },
	{ STATE_DIR, false, "agentjail's state" },
	{ WORK_DIR, false, "the agents' workspaces" }, /* it may be a filesystem of its own */
	{ LOG_DIR, false, "agentjail's log" },
	{ RUN_DIR, false, "agentjail's sockets" },
	{ "/etc/ssh", false, "sshd's keys and settings" },
	{ "/proc", false, "the host's processes" },
	{ "/sys", false, "the kernel's settings" },
	{ "/dev", false, "the host's devices" },
	{ "/etc/pam.d", true, "the PAM stack" },
	{ MODULE_PATH, true, "part of agentjail" },
	{ JAILSH_PATH, true, "part of agentjail" },
	{ CLI_PATH, true, "part of agentjail" },
	{ LIBEXECDIR, true, "part of agentjail" },
	{ DATADIR, true, "part of agentjail" },
	{ 0 },
};

int share_refuse(const char *path, const char *other, const char *what, struct error *err)
{
	return fail(err, "%.200s overlaps %s, %s; share a directory apart from it", path, other,
		    what);
}

int share_check_name(const char *path, bool writable, struct error *err)
{
	for (const struct guarded *g = guarded_paths; g->path; g++)
		if ((writable || !g->readable) && paths_overlap(path, g->path))
			return share_refuse(path, g->path, g->what, err);
	return 0;
}
