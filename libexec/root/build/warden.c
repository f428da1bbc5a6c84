#include "libexec/root/build/warden.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/text.h"
#include "lib/proto/message.h"
#include "lib/proto/policy_copy.h"
#include "lib/store/audit_budget.h"
#include "lib/store/learned.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/memfile.h"
#include "lib/sys/strings_file.h"

#define PEER "the warden"

static const char *const own_counters[COUNTER_OOMS] = { "memory.events", "pids.events", "io.stat" };
static const char *const level_counters[] = { "memory.events.local", "pids.events.local",
					      "pids.peak", "cpu.stat" };

/* If the warden has exited, its error may still be there to read. */
static int tell(const struct jail *jail, const struct message *message, struct error *err)
{
	return message_send(jail->fds[FD_NOTICES], message) < 0 && errno != EPIPE
		       ? fail_errno(err, "write to " PEER)
		       : 0;
}

int warden_start(struct jail *jail, struct error *err)
{
	if (dir_ensure(STAGE_DIR, 0700, err) < 0)
		return -1;
	jail->plan->warden = helper_start(WARDEN_PATH, -1, jail->errors, &jail->fds[FD_NOTICES]);
	if (jail->plan->warden < 0)
		return fail_errno(err, "start %s", WARDEN_PATH);
	return tell(
		jail,
		&(struct message){ .type = MSG_WARDEN_ID, .uid = jail->record.base + WARDEN_ID },
		err);
}

/* The host may lack a controller, and an older kernel some of the files. */
static int open_counters(struct jail *jail)
{
	for (size_t i = 0; i < COUNTERS; i++) {
		const bool own = i < COUNTER_OOMS;
		const char *name =
			own ? own_counters[i] : level_counters[(i - COUNTER_OOMS) / CGROUP_LEVELS];
		const int dir =
			jail->cgroups.dirs[own ? CGROUP_JAIL : (i - COUNTER_OOMS) % CGROUP_LEVELS];

		if (dir >= 0 &&
		    (jail->warden_fds[WARDEN_COUNTERS + i] =
			     openat(dir, name, O_RDONLY | O_CLOEXEC)) < 0 &&
		    errno != ENOENT)
			return -1;
	}
	return 0;
}

int reopen_read_only(int fd)
{
	AUTO_FREE char *path = xformat("/proc/self/fd/%d", fd);

	return open(path, O_RDONLY | O_CLOEXEC);
}

/* Directories are opened as the jail has them, so that they lead nowhere else. */
static int open_files(struct jail *jail)
{
	AUTO_FREE char *path = xformat("/proc/%d", jail->plan->init);
	AUTO_CLOSE int init = open(path, O_PATH | O_CLOEXEC);
	AUTO_CLOSE int root = init < 0 ? -1 : openat(init, "root", O_PATH | O_CLOEXEC);
	int *fds = jail->warden_fds, pipe[2];

	if (root < 0 || pipe2(pipe, O_CLOEXEC) < 0)
		return -1;
	jail->fds[FD_OPERATIONS] = pipe[0];
	fds[WARDEN_OPERATIONS] = pipe[1];
	if ((jail->fds[FD_PINS] = open_beneath(root, PINS_DIR, O_PATH)) < 0 ||
	    (fds[WARDEN_SCRATCH] = open_beneath(root, "/dev/shm", O_PATH)) < 0 ||
	    (jail->plan->has_quota &&
	     (fds[WARDEN_WORKSPACE] = open_beneath(root, jail->access.home, O_PATH)) < 0) ||
	    (fds[WARDEN_LOOPBACK] = openat(init, "net/dev", O_RDONLY | O_CLOEXEC)) < 0 ||
	    (fds[WARDEN_SNMP] = openat(init, "net/snmp", O_RDONLY | O_CLOEXEC)) < 0 ||
	    (fds[WARDEN_TCP] = openat(init, "net/tcp", O_RDONLY | O_CLOEXEC)) < 0 ||
	    ((fds[WARDEN_TCP6] = openat(init, "net/tcp6", O_RDONLY | O_CLOEXEC)) < 0 &&
	     errno != ENOENT) ||
	    (jail->fds[FD_ANSWERS] = socket_pair(&fds[WARDEN_ANSWERS])) < 0 ||
	    (jail->fds[FD_REPORTS] = socket_pair(&fds[WARDEN_REPORTS])) < 0 ||
	    (jail->fds[FD_GIT] = memfile_make(NULL, 0)) < 0 ||
	    (fds[WARDEN_GIT] = reopen_read_only(jail->fds[FD_GIT])) < 0 ||
	    (fds[WARDEN_POLICY] = reopen_read_only(jail->fds[FD_POLICY])) < 0 ||
	    (fds[WARDEN_NAMES] = reopen_read_only(jail->fds[FD_NAMES])) < 0 ||
	    (jail->fds[FD_SECRETS] = strings_pack(concealed())) < 0 ||
	    (fds[WARDEN_SECRETS] = reopen_read_only(jail->fds[FD_SECRETS])) < 0)
		return -1;
	fds[WARDEN_HOST_CHANGES] = jail_tool(jail) ? -1 : jail->fds[FD_HOST_CHANGES];
	return open_counters(jail);
}

static int pack_learned(struct jail *jail, struct error *err)
{
	AUTO_STRINGS struct strings learned = { 0 };
	struct error ignored;

	if (!policy_learns(&jail->policy))
		return 0;
	learned_read(jail->account.name, &learned, &ignored);
	return (jail->warden_fds[WARDEN_LEARNED] = strings_pack(&learned)) < 0
		       ? fail_errno(err, "pack what was learned")
		       : 0;
}

/* The monitor never waits for the warden, and no descriptor of the warden's can reach it. */
static int make_one_way(const int *fds)
{
	if (fcntl(fds[FD_OPERATIONS], F_SETFL, O_NONBLOCK) < 0 ||
	    fcntl(fds[FD_ANSWERS], F_SETFL, O_NONBLOCK) < 0 ||
	    shutdown(fds[FD_ANSWERS], SHUT_RD) < 0 || shutdown(fds[FD_NOTICES], SHUT_RD) < 0)
		return -1;
	return shutdown(fds[FD_REPORTS], SHUT_RD);
}

int warden_equip(struct jail *jail, struct error *err)
{
	struct message plan = { .type = MSG_WARDEN,
				.warden = { .command_wait_ms =
						    budget_wait_ms(jail->account.name, "command"),
					    .uid = jail->account.uid } };

	if ((jail->fds[FD_POLICY] = policy_copy_pack(&jail->access, jail->account.name,
						     installed_read, NULL, err)) < 0 ||
	    pack_learned(jail, err) < 0)
		return -1;
	if (open_files(jail) < 0)
		return fail_errno(err, "open the warden's files");
	text_copy(plan.warden.id, sizeof(plan.warden.id), jail->entry.id);
	text_copy(plan.warden.account, sizeof(plan.warden.account), jail->entry.account);
	for (size_t i = 0; i < WARDEN_FDS; i++) {
		const bool present = jail->warden_fds[i] >= 0;

		plan.fds[i] = jail->warden_fds[present ? i : WARDEN_POLICY];
		plan.warden.present |= (uint64_t)present << i;
	}
	if (tell(jail, &plan, err) < 0 ||
	    message_expect(jail->fds[FD_NOTICES], MSG_OK, PEER, -1, &plan, err) < 0)
		return -1;
	return make_one_way(jail->fds) < 0 ? fail_errno(err, "close the warden's way back") : 0;
}
