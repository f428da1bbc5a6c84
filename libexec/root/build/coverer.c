#include "libexec/root/build/coverer.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/fanotify.h>
#include <sys/syscall.h>

#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "libexec/root/build/namespaces.h"

static bool is_needed(const struct jail *jail)
{
	return jail->access.hidden.count || access_guards_modes(&jail->access);
}

static bool judges_opens(const struct jail *jail)
{
	return jail->access.hidden.count || access_guards_names(&jail->access);
}

int coverer_start(struct jail *jail, struct error *err)
{
	if (!is_needed(jail))
		return 0;
	jail->plan->coverer = helper_start(COVER_PATH, -1, -1, &jail->fds[FD_COVERER]);
	return jail->plan->coverer < 0 ? fail_errno(err, "start %s", COVER_PATH) : 0;
}

/* Under the jail's own id, so that it does not count towards root's limit. */
static int open_group(const struct jail *jail)
{
	if (jail_act_as(jail, OWNER_ID) < 0)
		return -1;

	AUTO_CLOSE int group = fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC | FAN_UNLIMITED_QUEUE,
					     O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return jail_act_as(jail, 0) < 0 ? -1 : take_fd(&group);
}

int coverer_attach(struct jail *jail, struct error *err)
{
	const bool judges = judges_opens(jail);

	if (!jail->plan->coverer)
		return 0;
	if (judges && (jail->fds[FD_OPENS] = open_group(jail)) < 0)
		return fail_errno(err,
				  "hide, and read within write, need fanotify's permission events");

	AUTO_CLOSE int init = pidfd_open(jail->plan->init, 0);
	struct message plan = {
		.type = MSG_COVER,
		.cover = { idmap_host_id(&jail->uids, jail->account.uid),
			   idmap_host_id(&jail->gids, jail->account.gid), judges,
			   .group_count = (uint32_t)jail->gids.count },
		.fds = { jail->fds[FD_JAIL_MOUNTS], init, judges ? jail->fds[FD_OPENS] : init },
	};
	for (size_t i = 0; i < jail->gids.count; i++)
		plan.cover.groups[i] = idmap_host_id(&jail->gids, jail->gids.ids[i]);
	/* If the coverer has exited, its error may still be there to read. */
	if (init < 0 || (message_send(jail->fds[FD_COVERER], &plan) < 0 && errno != EPIPE))
		return fail_errno(err, "start the coverer");
	return 0;
}

bool coverer_is_behind(const struct jail *jail)
{
	return (is_needed(jail) && !jail->plan->coverer) ||
	       (judges_opens(jail) && jail->fds[FD_OPENS] < 0);
}

/* As the monitor's child, like the first one. */
static int start_for_monitor(struct jail *jail)
{
	AUTO_CLOSE int theirs = -1;

	if ((jail->fds[FD_COVERER] = socket_pair(&theirs)) < 0 ||
	    fcntl(jail->fds[FD_COVERER], F_SETFL, O_NONBLOCK) < 0)
		return -1;
	jail->plan->coverer = (pid_t)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
	if (jail->plan->coverer == 0)
		helper_exec(COVER_PATH, theirs, -1);
	return jail->plan->coverer;
}

int coverer_catch_up(struct jail *jail, struct error *err)
{
	if (!coverer_is_behind(jail))
		return 0;
	if (!jail->plan->coverer && start_for_monitor(jail) < 0)
		return fail_errno(err, "start %s", COVER_PATH);
	return coverer_attach(jail, err);
}
