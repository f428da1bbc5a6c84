/*
 * The calls that the init's deputy makes in the caller's place. The caller could change a path in
 * its memory after anyone has looked, so we copy it, and never let the call itself go on.
 */
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/param.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "libexec/warden/serve.h"

#define SETTLE_MS 100
#define FREEZE_CHECK_MS 50
#define ERESTARTNOINTR 513 /* the kernel's own: make the call again */

/* Each field is an argument's place, counted from 1, or 0 if the call has no such argument. */
static const struct shape {
	const char *name;
	enum deputy_act act;
	uint8_t dirs[2], paths[2], flags, number;
} shapes[] = {
	{ "chmod", ACT_CHMOD, .paths = { 1 }, .number = 2 },
	{ "fchmod", ACT_CHMOD, { 1 }, .number = 2 },
	{ "fchmodat", ACT_CHMOD, { 1 }, { 2 }, .number = 3 },
	{ "fchmodat2", ACT_CHMOD, { 1 }, { 2 }, 4, 3 },
	{ "rename", ACT_RENAME, .paths = { 1, 2 } },
	{ "renameat", ACT_RENAME, { 1, 3 }, .paths = { 2, 4 } },
	{ "renameat2", ACT_RENAME, { 1, 3 }, { 2, 4 }, .flags = 5 },
	{ "link", ACT_LINK, .paths = { 1, 2 } },
	{ "linkat", ACT_LINK, { 1, 3 }, { 2, 4 }, .flags = 5 },
	{ "symlink", ACT_SYMLINK, .paths = { 2, 1 } },
	{ "symlinkat", ACT_SYMLINK, { 2 }, .paths = { 3, 1 } },
	{ "unlink", ACT_UNLINK, .paths = { 1 } },
	{ "unlinkat", ACT_UNLINK, { 1 }, { 2 }, .flags = 3 },
	{ "rmdir", ACT_RMDIR, .paths = { 1 } },
	{ "mkdir", ACT_MKDIR, .paths = { 1 }, .number = 2 },
	{ "mkdirat", ACT_MKDIR, { 1 }, { 2 }, .number = 3 },
	{ "mknod", ACT_MKNOD, .paths = { 1 }, .number = 2 },
	{ "mknodat", ACT_MKNOD, { 1 }, { 2 }, .number = 3 },
	{ "truncate", ACT_TRUNCATE, .paths = { 1 }, .number = 2 },
};

static const struct shape *shape_of(int number)
{
	static int numbers[COUNT(shapes)];

	for (size_t i = 0; i < COUNT(shapes); i++) {
		numbers[i] = numbers[i] ? numbers[i] : syscall_number(shapes[i].name);
		if (numbers[i] == number)
			return &shapes[i];
	}
	return NULL;
}

void deputation_list_calls(bool modes, bool names, struct syscall_set *always,
			   uint8_t mode_argument[SYSCALL_MAX])
{
	for (const struct shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
		const int number = syscall_number(shape->name);

		if (number >= 0 && shape->act == ACT_CHMOD)
			mode_argument[number] = modes ? shape->number : 0;
		else if (number >= 0 && names)
			always->has[number] = true;
	}
}

/* The Nth number, from 0, on a line of /proc/PID/status; or for SIZE_MAX the last. */
static uint32_t status_number(const char *status, const char *name, size_t place, int base)
{
	AUTO_FREE char *line = text_field(status, name);
	AUTO_STRINGS struct strings numbers = { 0 };

	text_split(line ? line : "", "\t", &numbers);
	return numbers.count
		       ? (uint32_t)strtoul(numbers.item[MIN(place, numbers.count - 1)], NULL, base)
		       : UINT32_MAX;
}

/* Returns 0, or the errno with which the call itself would have failed. */
static int describe(const struct jail *jail, const struct seccomp_notif *call,
		    const struct shape *shape, struct message *order)
{
	const __u64 *arguments = call->data.args;
	AUTO_FREE char *path = xformat("/proc/%u", call->pid);
	AUTO_CLOSE int process = open(path, O_PATH | O_CLOEXEC);
	AUTO_FREE char *status = file_read(process, "status");
	struct deputy_call *deputed = &order->deputed;

	if (!status)
		return errno;
	deputed->id = call->id;
	deputed->act = shape->act;
	deputed->caller = (int32_t)status_number(status, "NSpid:", SIZE_MAX, 10);
	deputed->uid = idmap_unmap(&jail->uids, status_number(status, "Uid:", SIZE_MAX, 10));
	deputed->gid = idmap_unmap(&jail->gids, status_number(status, "Gid:", SIZE_MAX, 10));
	deputed->umask = status_number(status, "Umask:", 0, 8);
	deputed->number = shape->number ? arguments[shape->number - 1] : 0;
	deputed->flags = shape->flags	   ? (uint32_t)arguments[shape->flags - 1]
			 : shape->paths[0] ? 0
					   : AT_EMPTY_PATH;
	for (size_t i = 0; i < COUNT(deputed->paths); i++) {
		char *text = deputed->paths[i];
		const ssize_t got =
			shape->paths[i]
				? calls_read(call, arguments[shape->paths[i] - 1], text, PATH_MAX)
				: 1;

		if (got <= 0 || !memchr(text, '\0', (size_t)got))
			return got == PATH_MAX ? ENAMETOOLONG : EFAULT;

		const int dir = shape->dirs[i] && text[0] != '/'
					? (int)arguments[shape->dirs[i] - 1]
					: AT_FDCWD;
		AUTO_FREE char *link = dir == AT_FDCWD ? xstrdup("cwd") : xformat("fd/%d", dir);
		if ((order->fds[order->fd_count++] = openat(process, link, O_PATH | O_CLOEXEC)) < 0)
			return errno == ENOENT ? EBADF : errno;
	}
	/* Otherwise the caller has died, and all of this may be of a process that got its id. */
	return calls_still_waits(jail, call) ? 0 : ESRCH;
}

static void conclude(struct jail *jail, struct deputed *deputed, int error)
{
	struct calls *calls = &jail->calls;

	calls_answer(jail, deputed->waiting, error);
	*deputed = calls->deputed[--calls->deputed_count];
}

/*
 * The deputy is in the jail, so all that it can have us do is fail a call, or say that it is done.
 */
static int take_result(struct jail *jail)
{
	struct calls *calls = &jail->calls;
	AUTO_MESSAGE struct message done = { 0 };
	const int got = message_receive(calls->deputy, &done);

	if (got <= 0 || done.type != MSG_DEPUTED)
		return got < 0 && errno == EAGAIN ? 0 : -1;
	for (size_t i = 0; i < calls->deputed_count; i++) {
		struct deputed *deputed = &calls->deputed[i];

		if (deputed->id != done.channel)
			continue;
		deputed->done = true;
		deputed->error = done.error;
		if (deputed->waiting)
			conclude(jail, deputed, done.error);
	}
	return 0;
}

void calls_settle(struct jail *jail)
{
	struct calls *calls = &jail->calls;

	for (size_t left = calls->deputed_count; left && calls->deputed_count; left--)
		if (poll(&(struct pollfd){ calls->deputy, POLLIN, 0 }, 1, SETTLE_MS) != 1 ||
		    take_result(jail) < 0)
			break;
	for (size_t i = calls->deputed_count; i--;)
		if (calls->deputed[i].waiting || calls->deputed_count == COUNT(calls->deputed))
			conclude(jail, &calls->deputed[i], EINTR);
}

/*
 * A caller that waits for a frozen deputy cannot be frozen. So it is sent back, to make its call
 * again after the thaw, and then gets the result of the first.
 */
static void on_slow(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;
	struct calls *calls = &server->jail->calls;
	uint64_t frozen = 0;
	bool waiting = false;

	(void)none;
	(void)what;
	file_number(server->jail->cgroups[CGROUP_JAIL], "cgroup.freeze", NULL, &frozen);
	for (struct deputed *each = calls->deputed; each < calls->deputed + calls->deputed_count;
	     each++) {
		if (frozen && each->waiting) {
			calls_answer(server->jail, each->waiting, ERESTARTNOINTR);
			each->waiting = 0;
		}
		waiting = waiting || each->waiting;
	}
	calls->timed = waiting && server_after(server, FREEZE_CHECK_MS, on_slow, server) == 0;
}

/* Returns whether this is a call that was sent back. */
static bool resume(struct jail *jail, const struct seccomp_notif *call)
{
	struct calls *calls = &jail->calls;

	for (struct deputed *each = calls->deputed; each < calls->deputed + calls->deputed_count;
	     each++) {
		if (each->waiting || each->thread != call->pid ||
		    memcmp(&each->call, &call->data, sizeof(call->data)) != 0)
			continue;
		each->waiting = call->id;
		if (each->done)
			conclude(jail, each, each->error);
		return true;
	}
	return false;
}

bool deputation_take(struct server *server, const struct seccomp_notif *call)
{
	struct jail *jail = server->jail;
	struct calls *calls = &jail->calls;
	const struct shape *shape = shape_of(call->data.nr);

	if (!shape ||
	    !(shape->act == ACT_CHMOD ? call->data.args[shape->number - 1] & (S_ISUID | S_ISGID) &&
						access_guards_modes(&jail->access)
				      : access_guards_names(&jail->access)))
		return false;
	if (!calls->timed)
		calls->timed = server_after(server, FREEZE_CHECK_MS, on_slow, server) == 0;
	if (resume(jail, call))
		return true;
	if (calls->deputed_count == COUNT(calls->deputed))
		calls_settle(jail);

	AUTO_MESSAGE struct message order = { .type = MSG_DEPUTE };
	int problem = describe(jail, call, shape, &order);
	/* The socket holds only some of these at a time. */
	while (!problem && message_send(calls->deputy, &order) < 0)
		if (errno != EAGAIN ||
		    poll(&(struct pollfd){ calls->deputy, POLLIN, 0 }, 1, SETTLE_MS * 10) != 1 ||
		    take_result(jail) < 0)
			problem = EAGAIN;
	if (problem)
		calls_answer(jail, call->id, problem);
	else
		calls->deputed[calls->deputed_count++] =
			(struct deputed){ call->id, call->id, call->data, .thread = call->pid };
	return true;
}

static void hear_deputy(evutil_socket_t deputy, short what, void *context)
{
	struct server *server = context;

	(void)deputy;
	(void)what;
	if (take_result(server->jail) < 0)
		server_end(server, "init_died");
}

int deputation_start(struct server *server)
{
	const struct jail *jail = server->jail;

	if (fcntl(jail->calls.deputy, F_SETFL, O_NONBLOCK) < 0)
		return -1;
	return server_watch(server, jail->calls.deputy, EV_READ, hear_deputy);
}
