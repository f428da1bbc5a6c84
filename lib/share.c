#include "lib/share.h"

#include <linux/openat2.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"

static const struct guarded {
	const char *path;
	bool readable;
	const char *what;
} guarded[] = {
	{ CONFIG_FILE, false, "agentjail's configuration" },
	{ CONFIG_DIR, false, "agentjail's configuration" },
	{ STATE_DIR, false, "agentjail's state" },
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
};

static bool overlap(const char *a, const char *b)
{
	return path_within(a, b) || path_within(b, a);
}

static int refuse(const char *path, const char *other, const char *what, struct error *err)
{
	return fail(err, "%.200s overlaps %s, %s; share a directory apart from it", path, other,
		    what);
}

int share_check_name(const char *path, bool writable, struct error *err)
{
	for (const struct guarded *g = guarded; g < guarded + COUNT(guarded); g++)
		if ((writable || !g->readable) && overlap(path, g->path))
			return refuse(path, g->path, g->what, err);
	return 0;
}

/* Whether `path` or a directory above it is the file `outer`, under whatever name. */
static bool lies_in(const char *path, const struct stat *outer)
{
	AUTO_FREE char *part = realpath(path, NULL);
	struct stat status;

	for (bool more = part != NULL; more; more = path_up(part))
		if (stat(part, &status) == 0 && status.st_dev == outer->st_dev &&
		    status.st_ino == outer->st_ino)
			return true;
	return false;
}

int share_open(const char *path, bool writable, const char *account, struct error *err)
{
	AUTO_FREE char *home = xformat("%s/%s", JAIL_HOMES, account);
	struct stat share, other;

	if (overlap(path, home))
		return refuse(path, home, "where the workspace appears", err);

	AUTO_CLOSE int fd = open_resolved(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS);
	if (fd < 0 && errno == ELOOP)
		return fail(err, "%s passes through a symbolic link; name the real path", path);
	if (fd < 0 || fstat(fd, &share) < 0)
		return fail_errno(err, "%s", path);
	if (!S_ISDIR(share.st_mode) && !S_ISREG(share.st_mode))
		return fail(err, "%s is neither a directory nor a regular file", path);

	for (const struct guarded *g = guarded; g < guarded + COUNT(guarded); g++)
		if ((writable || !g->readable) && stat(g->path, &other) == 0 &&
		    (lies_in(g->path, &share) || lies_in(path, &other)))
			return refuse(path, g->path, g->what, err);
	return take_fd(&fd);
}
