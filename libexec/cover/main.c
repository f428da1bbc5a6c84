#include <fcntl.h>
#include <git2.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/resource.h>

#include "lib/base/cleanup.h"
#include "lib/base/report.h"
#include "lib/proto/helper.h"
#include "lib/proto/message.h"
#include "lib/proto/parent.h"
#include "lib/sys/process.h"
#include "lib/sys/strings_file.h"
#include "libexec/cover/isolate.h"
#include "libexec/cover/opens.h"
#include "libexec/cover/orders.h"
#include "libexec/cover/walk.h"

#define BLIND_WALK_MS 2000
#define NICENESS 10

static void take_rules(struct coverer *coverer)
{
	AUTO_CLOSE int file = take_fd(&coverer->next_rules);

	strings_free(&coverer->rules);
	if (strings_read(file, 0, &coverer->rules) < 0)
		give_up("read", "the rules");
	opens_follow(&coverer->rules);
	if (coverer->next_opens >= 0 &&
	    opens_start(coverer->opens = take_fd(&coverer->next_opens), coverer->descriptors) < 0)
		give_up("judge", "the jail's opens");
	opens_forget(coverer->opens);
	walk_all(coverer);
	if (message_send_bare(PARENT_FD, MSG_OK) < 0)
		give_up("answer", "the monitor");
	/* An agent can make us walk at will, and we are outside its limits. */
	setpriority(PRIO_PROCESS, 0, NICENESS);
}

/* Give libgit2 no certificates: loading the host's takes longer than a whole login. */
static int start_libgit2(void)
{
	AUTO_CLOSE int root = open("/", O_PATH | O_CLOEXEC);

	if (root < 0 || chroot("/proc/self/fdinfo") < 0)
		return -1;

	const int started = git_libgit2_init();
	return fchdir(root) < 0 || chroot(".") < 0 ? -1 : started;
}

static int start(struct coverer *coverer, struct error *err)
{
	AUTO_MESSAGE struct message plan = { 0 };

	if (start_libgit2() < 0)
		return fail_errno(err, "start libgit2");
	if (message_expect(PARENT_FD, MSG_COVER, "the monitor", -1, &plan, err) < 0)
		return -1;
	orders_start(take_fd(&plan.fds[COVER_INIT]));
	coverer->next_opens = plan.cover.judges_opens ? take_fd(&plan.fds[COVER_OPENS]) : -1;
	if ((coverer->descriptors = isolate(&plan.cover, plan.fds[COVER_MOUNTS], err)) < 0)
		return -1;
	if ((coverer->changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) < 0)
		return fail_errno(err, "watch for the host's changes");
	return 0;
}

int main(void)
{
	struct coverer coverer = { .opens = -1, .next_rules = -1 };
	struct error err;

	if (!helper_has_parent()) {
		report("the coverer is started by the monitor alone");
		return 2;
	}
	/* jansson's first object reads /dev/urandom, so make it before entering the jail. */
	coverer.watched = json_object();
	coverer.depended = json_object();
	coverer.unsettled = json_object();
	coverer.pinned = json_object();
	if (start(&coverer, &err) < 0) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		leave(1);
	}
	for (uint64_t walked_ms = 0;;) {
		struct pollfd sources[] = { { PARENT_FD, POLLIN, 0 },
					    { coverer.changes, POLLIN, 0 } };

		if (coverer.pausing) {
			pause_for_rules(&coverer);
		} else if (coverer.next_rules >= 0) {
			take_rules(&coverer);
		} else if (coverer.blind && clock_ms() - walked_ms >= BLIND_WALK_MS) {
			walk_all(&coverer);
			walked_ms = clock_ms();
		} else if (poll(sources, COUNT(sources), coverer.blind ? BLIND_WALK_MS : -1) > 0) {
			if (sources[0].revents)
				hear_monitor(&coverer);
			else
				walk_changes(&coverer);
		}
	}
}
