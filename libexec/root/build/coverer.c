#include "libexec/root/build/coverer.h"

#include <fcntl.h>
#include <sys/fanotify.h>
#include <sys/pidfd.h>

#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "libexec/root/build/namespaces.h"

int coverer_start(struct jail *jail, struct error *err)
{
	if (!jail->access.hidden.count && !access_guards_modes(&jail->access))
		return 0;
	jail->plan->coverer = helper_start(COVER_PATH, -1, -1, &jail->fds[FD_COVERER]);
	return jail->plan->coverer < 0 ? fail_errno(err, "start %s", COVER_PATH) : 0;
}

/* Under the jail's own id, so that it does not count towards root's limit. */
static int open_group(const struct jail *jail)
{
	if (jail_act_as_owner(jail, true) < 0)
		return -1;

	AUTO_CLOSE int group = fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC | FAN_UNLIMITED_QUEUE,
					     O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	return jail_act_as_owner(jail, false) < 0 ? -1 : take_fd(&group);
}

int coverer_attach(struct jail *jail, struct error *err)
{
	const bool judges = jail->access.hidden.count || access_guards_names(&jail->access);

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
