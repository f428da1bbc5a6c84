#include "libexec/root/monitor/covers.h"

#include <signal.h>
#include <sys/statvfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/loop.h"
#include "lib/sys/mounts.h"
#include "lib/sys/process.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/notices.h"
#include "libexec/root/monitor/pieces.h"
#include "libexec/root/monitor/tasks.h"

#define PEER "the coverer"
#define SETTLE_MS 40000
#define GIT_PATHS_MAX 16384

static json_t *git_paths; /* as a set */

/* The coverer may have looked while a grant's own covers were still going up. */
static bool is_covered(int place, bool by_mask)
{
	struct statvfs mount;
	struct stat status;

	return fstatvfs(place, &mount) == 0 && mount.f_flag & ST_RDONLY &&
	       (!by_mask || (fstat(place, &status) == 0 && !(status.st_mode & 07777) &&
			     mount_is_root(place, "") > 0));
}

static int put_cover(const struct jail_mounts *mounts, enum cover_kind kind, int dir,
		     const char *name)
{
	AUTO_CLOSE int place = open_beneath(dir, name, O_PATH | O_NOFOLLOW);
	const bool masks = kind == COVER_WITH_MASK;

	/* A read-only or served share may be closed to root. The coverer still judges each open. */
	if (place < 0)
		return masks && errno == EACCES ? 0 : -1;
	if (kind == COVER_PIN)
		return jail_mounts_pin(mounts, place);
	if (is_covered(place, masks))
		return 0;

	/*
	 * Within a grant, each mount must be recorded as a piece. So this copy is not recursive,
	 * and the coverer asks again for the covers within it.
	 */
	struct pieces *grant = pieces_holding(place);
	AUTO_CLOSE int cover = masks ? jail_mounts_mask(mounts, place)
				     : mount_copy(place, "", grant ? 0 : MOUNT_RECURSIVE, -1);
	if (cover < 0 || mount_restrict(cover, MOUNT_ATTR_RDONLY) < 0 ||
	    (!masks && jail->hides && mount_mark(jail->fds[FD_OPENS], cover) < 0) ||
	    mount_attach(cover, place) < 0)
		return -1;
	if (!grant)
		return 0;

	struct piece piece = { masks ? PIECE_COVER : PIECE_GRANTED, fcntl(dir, F_DUPFD_CLOEXEC, 0),
			       jail_mounts_id(mounts, cover), "" };
	text_copy(piece.name, sizeof(piece.name), name);
	pieces_add(grant, &piece);
	return 0;
}

/* Only the last name of the path is used to find the place. The rest is for `why`. */
static int obey(const struct cover_place *place, int dir, struct error *err)
{
	const struct jail_mounts mounts = jail_mounts();

	if (place->path[0] != '/' || json_object_size(git_paths) == GIT_PATHS_MAX)
		return fail(err, "git's settings in the shares lead to more than %d files",
			    GIT_PATHS_MAX);

	const int result =
		jail_mounts_enter(&mounts) < 0
			? -1
			: put_cover(&mounts, place->kind, dir, strrchr(place->path, '/') + 1);
	jail_mounts_leave(&mounts);
	/* These errors mean that the host has replaced the path again, or its grant has ended. */
	if (result < 0 && errno != ENOENT && errno != ENOTDIR && errno != ESTALE)
		return fail_errno(err, "cover %.300s", place->path);
	if (place->kind != COVER_FOR_GIT || json_object_get(git_paths, place->path))
		return 0;
	json_object_set_new_nocheck(git_paths, place->path, json_true());
	return file_write_fd(jail->fds[FD_GIT], place->path, strlen(place->path) + 1) < 0
		       ? fail_errno(err, "note a git directory")
		       : 0;
}

/* Returns 1 when the coverer says that all is covered, and 0 after it has asked for one cover. */
static int hear(int timeout_ms, struct error *err)
{
	AUTO_MESSAGE struct message news = { 0 };

	if (message_expect(jail->fds[FD_COVERER], MSG_ANY, PEER, timeout_ms, &news, err) < 0)
		return errno != ETIMEDOUT ? -1
		       : timeout_ms
			       ? fail(err, "the shares could not be searched in time; share less")
			       : 0;
	if (news.type != MSG_COVER_PLACE)
		return news.type == MSG_OK ? 1 : fail(err, PEER " spoke out of turn");
	if (obey(&news.place, news.fds[0], err) < 0)
		return -1;
	return message_send_bare(jail->fds[FD_COVERER], MSG_OK) < 0
		       ? fail_errno(err, "answer " PEER)
		       : 0;
}

/* Makes the covers that it asks for, until it has done as it was told. */
static int order(const struct message *message, struct error *err)
{
	const uint64_t deadline = clock_ms() + SETTLE_MS;
	/* If the coverer has exited, its error may still be there to read. */
	int settled = message_send(jail->fds[FD_COVERER], message) < 0 && errno != EPIPE
			      ? fail_errno(err, "write to " PEER)
			      : 0;

	while (settled == 0)
		settled = clock_ms() >= deadline
				  ? fail(err, "the shares change faster than they can be searched")
				  : hear(SETTLE_MS, err);
	/* Some paths may still be uncovered. Killing the coverer ends the jail. */
	if (settled < 0)
		kill(jail->coverer, SIGKILL);
	return settled;
}

int covers_pause(void)
{
	struct error ignored;

	return jail->coverer ? order(&(struct message){ .type = MSG_PAUSE }, &ignored) : 0;
}

void covers_fail(const struct error *cause)
{
	jail_fail("cover_lost", "what is hidden or read-only cannot be kept so", cause);
}

static void on_news(void *unused)
{
	struct error err;

	(void)unused;
	if (hear(0, &err) < 0)
		covers_fail(&err);
}

int covers_follow(struct error *err)
{
	static const struct task_order task = { .task = TASK_COVER_RULES };
	AUTO_MESSAGE struct message rules = { 0 };

	if (!jail->coverer)
		return 0;
	if (!git_paths) {
		git_paths = json_object();
		loop_watch(jail->fds[FD_COVERER], 0, on_news, NULL);
	}
	if (task_run(&task, &rules, err) < 0)
		return -1;
	rules.type = MSG_COVER_RULES;
	if (jail->guards_names && message_send(jail->fds[FD_DEPUTY], &rules) < 0)
		return fail_errno(err, "write to the deputy");
	if (order(&rules, err) < 0)
		return -1;
	/* Again, to mark the mounts that have come along with a cover. */
	return jail->fds[FD_OPENS] < 0 ? 0 : task_run(&task, NULL, err);
}
