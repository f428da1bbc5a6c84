#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/base/syscall_list.h"
#include "lib/proto/message.h"
#include "lib/proto/parent.h"
#include "lib/sys/installed.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/sandbox.h"
#include "libexec/files/handles.h"
#include "libexec/files/locks.h"
#include "libexec/files/making.h"
#include "libexec/files/names.h"

#define MEMORY_MAX GIB
#define THREADS_MAX (2 * LOCK_WAITERS_MAX)
#define STACK_SIZE (256 * KIB)
#define NICENESS 10

/* Nothing is cached, since other machines change the files without telling us. */
static void *configure(struct fuse_conn_info *connection, struct fuse_config *config)
{
	connection->want |= connection->capable & FUSE_CAP_DONT_MASK;
	connection->want &= ~(unsigned)(FUSE_CAP_READDIRPLUS | FUSE_CAP_READDIRPLUS_AUTO);
	config->use_ino = 1;
	/* For a path, libfuse would lock that name while a caller waits for a file's lock. */
	config->nullpath_ok = 1;
	config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
	return fuse_get_context()->private_data;
}

static void *work(void *session);

static int add_thread(void *session)
{
	static atomic_int threads;
	pthread_attr_t attributes;
	pthread_t thread;

	if (threads >= THREADS_MAX || (errno = pthread_attr_init(&attributes)) ||
	    (errno = pthread_attr_setstacksize(&attributes, STACK_SIZE)) ||
	    (errno = pthread_create(&thread, &attributes, work, session)))
		return -1;
	return ++threads;
}

/* Before 3.12, libfuse's own loop has no limit on its threads. */
static void *work(void *session)
{
	static atomic_int idle;
	struct fuse_buf request = { 0 };

	for (;;) {
		idle++;

		const int size = fuse_session_receive_buf(session, &request);
		if (size <= 0 && size != -EINTR)
			_exit(0);
		if (--idle == 0)
			add_thread(session);
		if (size > 0)
			fuse_session_process_buf(session, &request);
	}
}

/* An agent can keep us busy at will, and we are outside its limits. */
static int isolate(const struct serve_plan *plan, struct error *err)
{
	AUTO_CLOSE int empty = mount_new("tmpfs", "mode=500", MOUNT_READ_ONLY);
	struct syscall_set allowed = { 0 };
	struct rlimit files;

	if (syscall_list_load(installed_read, "files", &allowed, err) < 0)
		return -1;
	mallopt(M_ARENA_MAX, 1);
	if (empty < 0 || getrlimit(RLIMIT_NOFILE, &files) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max }) < 0 ||
	    setrlimit(RLIMIT_AS, &(struct rlimit){ MEMORY_MAX, MEMORY_MAX }) < 0 ||
	    nice(NICENESS) < -NZERO || sandbox_enter_root(empty) < 0)
		return fail_errno(err, "leave the host's files");
	if (sandbox_take_ids(&(struct file_ids){ plan->uid, plan->gid, plan->groups,
						 plan->group_count }) < 0 ||
	    sandbox_filter(&allowed, sandbox_allow_threads) < 0)
		return fail_errno(err, "give up root");
	return 0;
}

static int start(struct served *share, int device, struct error *err)
{
	struct fuse_operations operations = { .init = configure };
	struct fuse_args arguments = FUSE_ARGS_INIT(1, ((char *[]){ "agentjail-files", NULL }));
	AUTO_FREE char *mounted = xformat("/dev/fd/%d", device);

	share->plan.uids.ids = &share->plan.uid;
	share->plan.gids.ids = share->plan.groups;
	names_fill(&operations);
	handles_fill(&operations);
	making_fill(&operations);
	locks_fill(&operations);

	struct fuse *fuse = fuse_new(&arguments, &operations, sizeof(operations), share);
	if (!fuse || fuse_mount(fuse, mounted) < 0)
		return fail_errno(err, "start libfuse");
	if (isolate(&share->plan, err) < 0)
		return -1;
	return add_thread(fuse_get_session(fuse)) < 0 ? fail_errno(err, "start a thread") : 0;
}

int main(void)
{
	static struct served share;
	struct message order;
	struct error err;

	if (!helper_has_parent()) {
		report("the file server is started by the builder alone");
		return 2;
	}
	/* Whoever starts us does not stay to reap us. */
	if (daemon(0, 1) < 0)
		message_give_up(PARENT_FD, "detach the file server");
	if (message_expect(PARENT_FD, MSG_SERVE, "the builder", -1, &order, &err) < 0 ||
	    (share = (struct served){ order.serve, order.fds[SERVE_TOP] },
	     start(&share, order.fds[SERVE_DEVICE], &err) < 0)) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return 1;
	}
	if (message_send_bare(PARENT_FD, MSG_OK) < 0)
		message_give_up(PARENT_FD, "answer the builder");
	TEMP_FAILURE_RETRY(poll(&(struct pollfd){ order.fds[SERVE_WARDEN], POLLIN, 0 }, 1, -1));
	/* First, since a thread may be waiting for a dead server, and the jail for that thread. */
	close(order.fds[SERVE_DEVICE]);
	_exit(0);
}
