/*
 * Starts the coverer, has the kernel send it the jail's opens, and mounts what it asks for. It is
 * below us, and can only have access taken away. If it fails, the jail ends.
 */
#include <linux/openat2.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/fanotify.h>
#include <sys/pidfd.h>

#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/text.h"
#include "lib/policy/cover.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "lib/sys/mount_table.h"
#include "lib/sys/process.h"
#include "libexec/warden/graft.h"
#include "libexec/warden/serve.h"

#define PEER "the coverer"
#define SETTLE_MS 40000
#define GIT_PATHS_MAX 16384

int covers_start(struct jail *jail, struct error *err)
{
	struct helper *coverer = &jail->covers.coverer;

	if (!jail->access.hidden.count && !access_guards_modes(&jail->access))
		return 0;
	coverer->pid = helper_start(COVER_PATH, -1, &coverer->socket);
	return coverer->pid < 0 ? fail_errno(err, "start %s", COVER_PATH) : 0;
}

/* Whether the rules of one kind reach into this mount, and not only into mounts within it. */
static bool reaches(const struct strings *rules, char kind, const struct mount_table *mounts,
		    const char *point)
{
	for (size_t i = 0; i < rules->count; i++) {
		const char *subject = rules->item[i] + 1;
		AUTO_FREE char *stem = xstrndup(subject, pattern_stem(subject));
		bool found = rules->item[i][0] == kind && pattern_progress(subject, point) &&
			     !pattern_covers(subject, point);

		/* A mount at the path itself does not count: the host can take that away. */
		for (size_t j = 0; found && j < mounts->count; j++) {
			const char *inner = mounts->entries[j].point;

			found = text_equal(inner, point) || text_equal(inner, subject) ||
				!path_within(inner, point) || !path_within(stem, inner) ||
				cover_judge(rules, inner) >= COVER_READ_ONLY;
		}
		if (found)
			return true;
	}
	return false;
}

/* From within the jail's mount namespace. */
static int mark_mounts(const struct jail *jail, const struct strings *rules)
{
	AUTO_MOUNT_TABLE struct mount_table mounts = { 0 };

	if (mount_table_read_at(jail->proc_self, &mounts) < 0)
		return -1;
	for (size_t i = 0; i < mounts.count; i++) {
		const char *point = mounts.entries[i].point;

		if (path_is_kernels(point) || path_within(point, RUN_DIR) ||
		    !(reaches(rules, RULE_HIDE, &mounts, point) ||
		      (cover_judge(rules, point) == COVER_WRITABLE &&
		       reaches(rules, RULE_READ, &mounts, point))))
			continue;

		AUTO_CLOSE int top =
			open_resolved(AT_FDCWD, point, O_PATH | O_DIRECTORY, RESOLVE_NO_SYMLINKS);
		/*
		 * A mount of one file has no names within it. A mask further up puts others out of
		 * sight.
		 */
		if (top < 0 ? errno != ENOTDIR && errno != ENOENT && errno != ELOOP
			    : covers_mark(jail, top) < 0)
			return -1;
	}
	return 0;
}

int covers_mark(const struct jail *jail, int mount)
{
	if (jail->covers.opens < 0 ||
	    fanotify_mark(jail->covers.opens, FAN_MARK_ADD | FAN_MARK_MOUNT,
			  FAN_OPEN_PERM | FAN_ONDIR, mount, ".") == 0)
		return 0;
	/* Whoever cannot enter it here, the agent cannot either. */
	return errno == ENOTDIR || errno == EACCES ? 0 : -1;
}

static int mark_all(const struct jail *jail, const struct strings *rules)
{
	if (jail->covers.opens < 0)
		return 0;
	if (setns(jail->mounts, CLONE_NEWNS) < 0)
		return -1;

	const int marked = mark_mounts(jail, rules);
	jail_return_to_host(jail);
	return marked;
}

/* Returns 1 when the coverer says that all is covered, and 0 after it has asked for one cover. */
static int hear(struct jail *jail, int timeout_ms, struct error *err)
{
	const int socket = jail->covers.coverer.socket;
	AUTO_MESSAGE struct message news = { 0 };
	struct strings *git = &jail->access.git;

	if (TEMP_FAILURE_RETRY(poll(&(struct pollfd){ socket, POLLIN, 0 }, 1, timeout_ms)) != 1)
		return timeout_ms
			       ? fail(err, "the shares could not be searched in time; share less")
			       : 0;
	if (message_receive(socket, &news) <= 0)
		return fail(err, PEER " has died");
	if (news.type == MSG_OK)
		return 1;
	if (news.type != MSG_COVER_PLACE)
		return fail(err, "%s",
			    news.type == MSG_REFUSED ? news.text.text : PEER " spoke out of turn");

	const char *path = news.place.path;
	if (path[0] != '/' || git->count == GIT_PATHS_MAX)
		return fail(err, "git's settings in the shares lead to more than %d files",
			    GIT_PATHS_MAX);
	if (graft_cover(jail, news.place.kind, news.fds[0], path) < 0)
		return fail_errno(err, "cover %.300s", path);
	if (news.place.kind == COVER_FOR_GIT &&
	    !text_among(path, (const char *const *)git->item, git->count))
		strings_add(git, path);
	return message_send_bare(socket, MSG_OK) < 0 ? fail_errno(err, "answer " PEER) : 0;
}

/* Makes the covers that it asks for, until it has done as it was told. */
static int await_coverer(struct jail *jail, struct error *err)
{
	const uint64_t deadline = clock_ms() + SETTLE_MS;
	int settled = 0;

	while (settled == 0)
		settled = clock_ms() >= deadline
				  ? fail(err, "the shares change faster than they can be searched")
				  : hear(jail, SETTLE_MS, err);
	/* It may have more to cover. Its death ends the jail. */
	if (settled < 0)
		kill(jail->covers.coverer.pid, SIGKILL);
	return settled;
}

int covers_pause(struct jail *jail)
{
	struct error ignored;

	if (jail->covers.coverer.pid <= 0)
		return 0;
	return message_send_bare(jail->covers.coverer.socket, MSG_PAUSE) < 0
		       ? -1
		       : await_coverer(jail, &ignored);
}

static int send_rules(int socket, const struct strings *rules)
{
	AUTO_CLOSE int file = strings_pack(rules);

	return file < 0 ? -1
			: message_send(socket, &(struct message){ .type = MSG_COVER_RULES,
								  .fds = { file } });
}

int covers_follow(struct jail *jail, const struct grant *coming, struct error *err)
{
	AUTO_STRINGS struct strings rules = { 0 };

	if (jail->covers.coverer.pid <= 0)
		return 0;
	access_cover_rules(&jail->access, coming, &rules);
	for (size_t i = 0; i < jail->covers.views.count; i++)
		strings_take(&rules, xformat("%c%s", RULE_VIEW, jail->covers.views.item[i]));
	if (mark_all(jail, &rules) < 0)
		return fail_errno(err, "have the jail's opens judged");
	if ((access_guards_names(&jail->access) && send_rules(jail->calls.deputy, &rules) < 0) ||
	    (send_rules(jail->covers.coverer.socket, &rules) < 0 && errno != EPIPE))
		return fail_errno(err, "write to " PEER);
	if (await_coverer(jail, err) < 0)
		return -1;
	/* Again, for the mounts that have come along with a cover. */
	return mark_all(jail, &rules) < 0 ? fail_errno(err, "have the jail's opens judged") : 0;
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

int covers_attach(struct jail *jail, struct error *err)
{
	struct covers *covers = &jail->covers;
	const bool judges = jail->access.hidden.count || access_guards_names(&jail->access);

	if (covers->coverer.pid <= 0)
		return 0;
	if (judges && (covers->opens = open_group(jail)) < 0)
		return fail_errno(err,
				  "hide, and read within write, need fanotify's permission events");

	AUTO_CLOSE int init = pidfd_open(jail->init_pid, 0);
	struct message plan = {
		.type = MSG_COVER,
		.cover = { idmap_host_id(&jail->uids, jail->account.uid),
			   idmap_host_id(&jail->gids, jail->account.gid), judges,
			   .group_count = (uint32_t)jail->gids.count },
		.fds = { jail->mounts, init, judges ? covers->opens : init },
	};
	for (size_t i = 0; i < jail->gids.count; i++)
		plan.cover.groups[i] = idmap_host_id(&jail->gids, jail->gids.ids[i]);
	/* One that has gone may have left its reason. */
	if (init < 0 || graft_find_pins(jail) < 0 ||
	    (message_send(covers->coverer.socket, &plan) < 0 && errno != EPIPE))
		return fail_errno(err, "start " PEER);
	return covers_follow(jail, NULL, err);
}

void covers_fail(struct server *server, const struct error *cause)
{
	AUTO_FREE char *notice =
		xformat("the jail ends, since what is hidden or read-only cannot be kept so: %s",
			cause->text);

	server_audit(server, "refusal", json_pack("{so}", "reason", json_text(notice)));
	channels_tell(server, notice);
	server_end(server, "cover_lost");
}

static void on_news(evutil_socket_t socket, short what, void *context)
{
	struct server *server = context;
	struct error err;

	(void)socket;
	(void)what;
	if (hear(server->jail, 0, &err) < 0)
		covers_fail(server, &err);
}

int covers_serve(struct server *server)
{
	const struct helper *coverer = &server->jail->covers.coverer;

	return coverer->pid > 0 ? server_watch(server, coverer->socket, EV_READ, on_news) : 0;
}
