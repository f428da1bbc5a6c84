#include "libexec/root/build/refit_system.h"

#include <sched.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/root_files.h"
#include "libexec/root/build/root_system.h"
#include "libexec/root/build/root_trust.h"

/*
 * An overlay never asks again about a name that it knows, or knows to be missing. Any
 * reconfiguration, also one that fails, makes the kernel drop the names that are not in use.
 */
static int forget_names(const struct refit *refit)
{
	const int *fds = refit->jail->fds;
	AUTO_MOUNT_TABLE struct mount_table inside = { 0 };
	AUTO_JSON json_t *done = json_object();

	if (stage_read_mounts(&refit->stage, &inside) < 0)
		return -1;
	for (const struct mount_entry *each = inside.entries; each < inside.entries + inside.count;
	     each++) {
		AUTO_FREE char *device = xformat("%jx", (uintmax_t)each->root.device);

		if (!text_equal(each->type, "overlay") || json_object_get(done, device))
			continue;

		AUTO_CLOSE int top = open_beneath(refit->stage.root.top, each->point, O_PATH);
		if (top < 0 || jail_mounts_id(&refit->mounts, top) != each->id)
			continue;
		mount_reconfigure(top, "");
		json_object_set_new(done, device, json_true());
	}
	for (size_t i = FD_GATES; i < PLAN_FD_COUNT && fds[i] >= 0; i++)
		mount_reconfigure(fds[i], "ro");
	return 0;
}

/* What is in use stays as it was in an overlay, so a tree that was replaced needs a new one. */
static bool was_replaced(const json_t *before, const json_t *now)
{
	const json_t *part;
	size_t index;

	json_array_foreach(before, index, part)
		if (!json_array_has_text(now, json_string_value(part)))
			return true;
	return !before;
}

int system_survey(struct refit *refit, struct error *err)
{
	struct jail *jail = refit->jail;
	AUTO_STRINGS struct strings paths = { 0 };
	json_t *trees = fitted_part(jail, "trees");

	if (forget_names(refit) < 0)
		return fail_errno(err, "refresh the jail's overlays");
	if (policy_base(&jail->policy))
		return 0;
	trust_follow(&refit->stage);
	if (stage_files(&refit->stage, err) < 0 || list_system(ROOT_LIST, &paths, err) < 0)
		return -1;
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.item[i];
		AUTO_JSON json_t *stamp = system_stamp(&refit->host, path);

		if (!stamp || text_equal(path, "/usr") ||
		    access_path(&jail->access, path) != REACH_SYSTEM)
			continue;

		const bool replaced = was_replaced(json_object_get(trees, path), stamp);
		/* A graft would cover what the jail's root has put there. */
		AUTO_CLOSE int own =
			replaced && policy_has_root(&jail->policy)
				? open_beneath(refit->stage.root.top, path, O_PATH | O_NOFOLLOW)
				: -1;
		if (replaced && own < 0)
			strings_add(&refit->grafts, path);
		json_object_set(trees, path, stamp);
	}
	return 0;
}

/* Stages the directories as for a new jail, in a mount namespace and a tmpfs of this process. */
static int stage_apart(struct refit *refit, struct stage *stage, struct error *err)
{
	AUTO_FREE char *options =
		jail_mount_options(refit->jail, "mode=700 size=4m", "agentjail_scratch_t");

	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return fail_errno(err, "make a mount namespace");
	return stage_open(stage, options, err) < 0 ? -1
						   : stage_directories(stage, &refit->grafts, err);
}

static int attach(const struct refit *refit, const char *path, int copy)
{
	/* An earlier graft goes first, unless it is in use. The jail's first view is locked. */
	if (!policy_has_root(&refit->jail->policy))
		umount2(path, UMOUNT_NOFOLLOW);
	if (tree_remove(&refit->stage.root, path) < 0 && errno != EISDIR && errno != EBUSY)
		return -1;
	return tree_mount(&refit->stage.root, path, fcntl(copy, F_DUPFD_CLOEXEC, 0));
}

int system_graft(struct refit *refit, struct error *err)
{
	struct stage stage = { .jail = refit->jail };
	struct jail_mounts apart = refit->mounts;
	struct error problem;

	if (!refit->grafts.count)
		return 0;

	const int staged = stage_apart(refit, &stage, &problem);
	if (staged < 0)
		refit_note_unfit(refit, "the host's new ", refit->grafts.item[0]);
	if ((apart.host = openat(apart.proc_self, "ns/mnt", O_RDONLY | O_CLOEXEC)) < 0)
		return fail_errno(err, "keep the staged directories");
	for (size_t i = 0; staged == 0 && i < refit->grafts.count; i++) {
		const char *path = refit->grafts.item[i];
		AUTO_CLOSE int copy =
			mount_copy(stage.root.top, path + 1, MOUNT_READ_ONLY | MOUNT_RECURSIVE, -1);

		if (copy < 0 || jail_mounts_enter(&apart) < 0 || attach(refit, path, copy) < 0)
			refit_note_unfit(refit, "the host's new ", path);
		jail_mounts_leave(&apart);
	}
	jail_mounts_leave(&refit->mounts);
	close(apart.host);
	return 0;
}
