/* Finding the running sshd, and having it read its files again. */
#include <signal.h>

#include "cli/host/sshd.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/forced_commands.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"

#define RELOAD_WAIT_MS 5000

static bool is_active(const char *name, const char *kind)
{
	AUTO_FREE char *unit = xformat("%s.%s", name, kind);
	struct error ignored;

	return spawn_run(ARGV("systemctl", "--quiet", "is-active", unit), NULL, &ignored) == 0;
}

static int reload_unit(struct error *err)
{
	static const char *const names[] = { "ssh", "sshd" };

	for (size_t i = 0; i < COUNT(names); i++) {
		if (!is_active(names[i], "service"))
			continue;

		/* A reload loses the socket that systemd gave Debian's sshd. Sessions stay. */
		const char *verb = is_active(names[i], "socket") ? "restart" : "reload";
		return spawn_run(ARGV("systemctl", verb, names[i]), NULL, err) < 0 ? -1 : 1;
	}
	return 0;
}

/* A container's sshd shows in our /proc too. An agent's title and root are its own to make up. */
static bool is_our_listener(const char *pid)
{
	AUTO_FREE char *path = xformat("/proc/%s", pid);
	AUTO_CLOSE int process = open(path, O_PATH | O_CLOEXEC);
	struct stat owner, theirs, ours;

	if (fstat(process, &owner) < 0 || owner.st_uid != 0)
		return false;

	AUTO_FREE char *title = file_read(process, "cmdline");
	return title && text_after(title, "sshd: /") && strstr(title, " [listener]") &&
	       fstatat(process, "root" SSHD_CONFIG, &theirs, 0) == 0 &&
	       stat(SSHD_CONFIG, &ours) == 0 && theirs.st_dev == ours.st_dev &&
	       theirs.st_ino == ours.st_ino;
}

/* For an sshd with neither a unit nor a pid file. It accepts no more until it has restarted. */
static int reload_unlisted(struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	int found = 0;
	uint64_t pid;

	if (dir_list(AT_FDCWD, "/proc", &names) < 0)
		return fail_errno(err, "look for sshd in /proc");
	for (size_t i = 0; i < names.count; i++) {
		if (!text_number(names.item[i], &pid) || !is_our_listener(names.item[i]))
			continue;
		if (kill((pid_t)pid, SIGHUP) < 0)
			return fail_errno(err, "signal sshd");
		found = 1;
	}
	return found;
}

static pid_t find_listener(const char *pid_file)
{
	uint64_t pid;

	if (!pid_file || file_number(AT_FDCWD, pid_file, NULL, &pid) < 0 || pid > INT32_MAX)
		return 0;

	AUTO_FREE char *path = xformat("/proc/%d/comm", (pid_t)pid);
	AUTO_FREE char *name = file_read(AT_FDCWD, path);
	return name && text_equal(name, "sshd\n") ? (pid_t)pid : 0;
}

/* sshd writes its pid file anew once it is listening again. */
static int await_restart(const char *pid_file, struct timespec before, struct error *err)
{
	struct stat now;

	for (int waited = 0; waited < RELOAD_WAIT_MS; waited += 10) {
		if (stat(pid_file, &now) == 0 && now.st_size > 0 &&
		    (now.st_mtim.tv_sec != before.tv_sec || now.st_mtim.tv_nsec != before.tv_nsec))
			return 1;
		usleep(10000);
	}
	return fail(err, "sshd did not come back from its reload; look at its log");
}

int sshd_reload(struct error *err)
{
	AUTO_FREE char *settings = sshd_settings(STAND_IN, err);
	struct stat before;

	if (!settings)
		return -1;

	AUTO_FREE char *pid_file = text_field(settings, "pidfile");
	const pid_t listener = find_listener(pid_file);
	const bool watchable = listener && stat(pid_file, &before) == 0;
	const int by_unit = file_exists(SYSTEMD_MARK) ? reload_unit(err) : 0;

	if (by_unit < 0 || !watchable)
		return by_unit ? by_unit : reload_unlisted(err);
	if (!by_unit && kill(listener, SIGHUP) < 0)
		return fail_errno(err, "signal sshd");
	return await_restart(pid_file, before.st_mtim, err);
}
