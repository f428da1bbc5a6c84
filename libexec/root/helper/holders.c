#include "libexec/root/helper/holders.h"

#include <signal.h>
#include <sys/pidfd.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/process.h"

/* An agent can have more threads and descriptors than could ever be looked through. */
#define SEARCH_MS 5000

struct search {
	const struct job *job;
	const struct piece *pieces;
	size_t count;
	uint64_t deadline_ms;
};

static bool link_holds(const struct search *search, int dir, const char *link)
{
	AUTO_CLOSE int target = openat(dir, link, O_PATH | O_CLOEXEC);
	const uint64_t id = target < 0 ? 0 : jail_mounts_id(&search->job->mounts, target);
	const struct piece *pieces = search->pieces;

	for (size_t i = 0; i < search->count; i++)
		if (pieces[i].kind == PIECE_GRANTED && pieces[i].mount == id)
			return true;
	return false;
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
	       any_holds(search, thread, "fd", link_holds);
}

static void list_members(const struct job *job, struct strings *pids)
{
	AUTO_FREE char *members = file_read(job->plan->fds[FD_CGROUP], "cgroup.procs");

	text_split(members ? members : "", "\n", pids);
}

/* Its directory in /proc, which also takes a signal. Not the init, sshd's child or the broker. */
static int open_command(const struct job *job, const char *pid)
{
	AUTO_FREE char *path = xformat("/proc/%s", pid);
	AUTO_FREE char *own = xformat("/proc/%d/ns/pid", job->plan->init);
	AUTO_CLOSE int process = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat ours, theirs;

	if (strtol(pid, NULL, 10) == job->plan->init || stat(own, &ours) < 0 ||
	    fstatat(process, "ns/pid", &theirs, 0) < 0 || theirs.st_ino != ours.st_ino)
		return -1;
	return take_fd(&process);
}

int holders_kill(const struct job *job, const struct piece *pieces, size_t count)
{
	const struct search search = { job, pieces, count, clock_ms() + SEARCH_MS };
	AUTO_STRINGS struct strings pids = { 0 };
	int killed = 0;

	list_members(job, &pids);
	for (size_t i = 0; i < pids.count && clock_ms() < search.deadline_ms; i++) {
		AUTO_CLOSE int process = open_command(job, pids.item[i]);

		if (process >= 0 && (any_holds(&search, process, "task", thread_holds) ||
				     any_holds(&search, process, "map_files", link_holds)))
			killed += pidfd_send_signal(process, SIGKILL, NULL, 0) == 0;
	}
	return killed;
}

static bool kill_largest(const struct job *job)
{
	AUTO_STRINGS struct strings pids = { 0 };
	AUTO_CLOSE int largest = -1;
	uint64_t most = 0, size;

	list_members(job, &pids);
	for (size_t i = 0; i < pids.count; i++) {
		AUTO_CLOSE int process = open_command(job, pids.item[i]);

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

static uint64_t excess(const struct job *job)
{
	const uint64_t limit = access_limit(job->access, KEY_MEMORY);
	uint64_t used = 0;

	file_number(job->plan->fds[FD_CGROUP], "memory.current", NULL, &used);
	return used > limit ? used - limit : 0;
}

int holders_shrink(const struct job *job)
{
	const uint64_t deadline = clock_ms() + SEARCH_MS;
	int killed = 0;

	for (; excess(job) && clock_ms() < deadline; killed++) {
		AUTO_FREE char *bytes = format_count(excess(job));

		if (file_write(job->plan->fds[FD_CGROUP], "memory.reclaim", bytes) == 0 ||
		    !excess(job) || !kill_largest(job))
			break;
	}
	return killed;
}
