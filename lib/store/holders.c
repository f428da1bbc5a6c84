#include "lib/store/holders.h"

#include <signal.h>
#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/jail_mounts.h"
#include "lib/sys/process.h"

/* An agent can have more threads and descriptors than could ever be looked through. */
#define SEARCH_MS 5000

struct search {
	const struct holders *holders;
	uint64_t deadline_ms;
};

static bool link_holds(const struct search *search, int dir, const char *link)
{
	const struct holders *holders = search->holders;
	const struct jail_mounts mounts = { .proc_self = holders->proc_self };
	AUTO_CLOSE int target = openat(dir, link, O_PATH | O_CLOEXEC);

	return target >= 0 && holders->is_lost(holders, target, jail_mounts_id(&mounts, target));
}

static bool has_waiting_files(const struct search *search, int dir, const char *name)
{
	uint64_t count = 0;

	(void)search;
	file_number(dir, name, "scm_fds:", &count);
	return count;
}

static bool any_holds(const struct search *search, int parent, const char *path,
		      bool (*holds)(const struct search *, int, const char *))
{
	AUTO_CLOSE int dir = openat(parent, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_STRINGS struct strings names = { 0 };

	dir_list(dir, ".", &names);
	for (size_t i = 0; i < names.count && clock_ms() < search->deadline_ms; i++)
		if (holds(search, dir, names.item[i]))
			return true;
	return false;
}

/* A thread can have a directory and descriptors of its own. */
static bool thread_holds(const struct search *search, int tasks, const char *name)
{
	AUTO_CLOSE int thread = openat(tasks, name, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return link_holds(search, thread, "cwd") || link_holds(search, thread, "exe") ||
	       any_holds(search, thread, "fd", link_holds) ||
	       (search->holders->counts_unseen &&
		any_holds(search, thread, "fdinfo", has_waiting_files));
}

static bool maps_hold(const struct search *search, int tasks, const char *name)
{
	AUTO_FREE char *path = xformat("/proc/%s/map_files", name);

	(void)tasks;
	return any_holds(search, AT_FDCWD, path, link_holds);
}

/* A process whose first thread has exited shows its memory only under the others' numbers. */
static bool process_holds(const struct search *search, int process)
{
	return any_holds(search, process, "task", thread_holds) ||
	       (readlinkat(process, "exe", &(char){ 0 }, 1) < 0
			? any_holds(search, process, "task", maps_hold)
			: any_holds(search, process, "map_files", link_holds));
}

static int list_members(const struct holders *holders, struct strings *pids)
{
	AUTO_FREE char *members = file_read(holders->cgroup, "cgroup.procs");

	text_split(members ? members : "", "\n", pids);
	return members ? 0 : -1;
}

/* Its directory in /proc, which also takes a signal. Not the init, sshd's child or the broker. */
static int open_command(const struct holders *holders, const char *pid)
{
	AUTO_FREE char *path = xformat("/proc/%s", pid);
	AUTO_FREE char *own = xformat("/proc/%d/ns/pid", holders->init);
	AUTO_CLOSE int process = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat ours, theirs;

	if (strtol(pid, NULL, 10) == holders->init || stat(own, &ours) < 0 ||
	    fstatat(process, "ns/pid", &theirs, 0) < 0 || theirs.st_ino != ours.st_ino)
		return -1;
	return take_fd(&process);
}

int holders_signal(const struct holders *holders, int signal)
{
	const struct search search = { holders, clock_ms() + SEARCH_MS };
	AUTO_STRINGS struct strings pids = { 0 };
	int found = 0;

	if (list_members(holders, &pids) < 0)
		return -1;
	for (size_t i = 0; i < pids.count && clock_ms() < search.deadline_ms; i++) {
		AUTO_CLOSE int process = open_command(holders, pids.item[i]);

		if (process >= 0 && process_holds(&search, process))
			found += pidfd_send_signal(process, signal, NULL, 0) == 0;
	}
	errno = ETIMEDOUT;
	return clock_ms() < search.deadline_ms ? found : -1;
}

static bool kill_largest(const struct holders *holders)
{
	AUTO_STRINGS struct strings pids = { 0 };
	AUTO_CLOSE int largest = -1;
	uint64_t most = 0, size;

	list_members(holders, &pids);
	for (size_t i = 0; i < pids.count; i++) {
		AUTO_CLOSE int process = open_command(holders, pids.item[i]);

		if (process < 0 || file_number(process, "status", "VmRSS:", &size) < 0 ||
		    size <= most)
			continue;
		close_fd(&largest);
		largest = take_fd(&process);
		most = size;
	}
	if (pidfd_send_signal(largest, SIGKILL, NULL, 0) < 0)
		return false;

	const uint64_t deadline = clock_ms() + SEARCH_MS;
	/* A dying process leaves its namespaces only after it has freed its memory. */
	while (faccessat(largest, "ns/net", F_OK, 0) == 0 && clock_ms() < deadline)
		usleep(1000);
	return true;
}

static uint64_t excess(const struct holders *holders, uint64_t limit)
{
	uint64_t used = 0;

	file_number(holders->cgroup, "memory.current", NULL, &used);
	return used > limit ? used - limit : 0;
}

int holders_shrink(const struct holders *holders, uint64_t limit)
{
	const uint64_t deadline = clock_ms() + SEARCH_MS;
	int killed = 0;

	for (; excess(holders, limit) && clock_ms() < deadline; killed++) {
		AUTO_FREE char *bytes = format_count(excess(holders, limit));

		if (file_write(holders->cgroup, "memory.reclaim", bytes) == 0 ||
		    !excess(holders, limit) || !kill_largest(holders))
			break;
	}
	return killed;
}
