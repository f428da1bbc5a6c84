#include "libexec/root/build/refit_shares.h"

#include <linux/openat2.h>
#include <signal.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/holders.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"
#include "lib/sys/presence.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/refit_landlock.h"
#include "libexec/root/build/root_shares.h"

static bool is_listed(const struct strings *list, const char *text)
{
	return text_among(text, (const char *const *)list->item, list->count);
}

static const struct value *find_share(const struct policy *policy, const char *path)
{
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(policy, &count);

	for (size_t i = 0; i < count; i++)
		if (text_equal(shares[i]->text, path))
			return shares[i];
	return NULL;
}

static bool was_writable(const json_t *known)
{
	return json_is_true(json_object_get(known, "write"));
}

/* A mask cannot be lifted. In a share, a fresh mount has none. */
static void survey_hidden(struct refit *refit, struct strings *shown)
{
	const struct strings *before = &refit->before->hidden, *now = &refit->jail->access.hidden;

	for (size_t i = 0; i < before->count + now->count; i++) {
		const bool gone = i < before->count;
		const char *pattern = gone ? before->item[i] : now->item[i - before->count];

		if (is_listed(gone ? now : before, pattern))
			continue;

		AUTO_FREE char *stem = xstrndup(pattern, MAX(pattern_stem(pattern), 1));
		const enum reach reach = access_path(&refit->jail->access, stem);
		strings_add(&refit->hidden, stem);
		refit->hides_more = refit->hides_more || !gone;
		if (gone)
			strings_add(shown, stem);
		if (gone && (reach == REACH_SYSTEM || reach == REACH_OWN || !stem[1]))
			refit_note_unfit(refit, "no longer hiding ", pattern);
	}
}

static bool needs_mount(const struct refit *refit, const struct value *share,
			const struct strings *shown)
{
	const json_t *known = json_object_get(fitted_part(refit->jail, "shares"), share->text);
	AUTO_FREE char *stamp = fitted_stamp(&refit->host, share->text, refit->jail->account.name);

	return !known || was_writable(known) != share_is_writable(share) ||
	       !text_equal(stamp, json_get_text(known, "stamp")) ||
	       (refit->reloads && json_object_get(known, "closed")) ||
	       refit_meets(&refit->lost, share->text, true) ||
	       refit_meets(shown, share->text, true) ||
	       refit_meets(&refit->fresh, share->text, false) ||
	       refit_meets(&refit->grafts, share->text, false);
}

bool shares_survey(struct refit *refit)
{
	const struct policy *policy = &refit->jail->policy;
	AUTO_STRINGS struct strings shown = { 0 };
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(policy, &count);
	const char *path;
	json_t *known;

	survey_hidden(refit, &shown);
	json_object_foreach(fitted_part(refit->jail, "shares"), path, known) {
		const struct value *share = find_share(policy, path);

		if (!share || (was_writable(known) && !share_is_writable(share)))
			strings_add(&refit->lost, path);
	}
	for (size_t i = 0; i < count; i++)
		if (needs_mount(refit, shares[i], &shown))
			strings_add(&refit->fresh, shares[i]->text);
	return refit->grafts.count || refit->lost.count || refit->fresh.count ||
	       refit->hidden.count || landlock_is_behind(refit);
}

/* The mounts, and for a reload the paths, that no process may go on using. */
struct loss {
	const struct refit *refit;
	json_t *mounts; /* as a set of ids */
	bool by_path;
};

static int level(const struct access *access, const char *path)
{
	const enum reach reach = access_path(access, path);

	return reach <= REACH_HIDDEN ? 0 : reach == REACH_OWN || reach >= REACH_GIT ? 2 : 1;
}

static bool is_lost(const struct holders *holders, int fd, uint64_t mount)
{
	const struct loss *loss = holders->context;
	AUTO_FREE char *id = format_count(mount);
	AUTO_FREE char *link = xformat("fd/%d", fd);
	char path[PATH_MAX] = "";

	if (json_object_get(loss->mounts, id))
		return true;
	/* A path that is too long to read may lie anywhere. */
	if (!loss->by_path || readlinkat(holders->proc_self, link, path, sizeof(path) - 1) < 0)
		return loss->by_path;
	return path[0] == '/' &&
	       level(&loss->refit->jail->access, path) < level(loss->refit->before, path);
}

static int signal_holders(const struct loss *loss, int signal)
{
	const struct jail *jail = loss->refit->jail;

	return holders_signal(&(struct holders){ jail->fds[FD_CGROUP], jail->plan->init,
						 loss->refit->mounts.proc_self, is_lost, loss,
						 true },
			      signal);
}

/* The share's path, and wherever the jail's root has moved one of its mounts. */
static void find_points(const struct refit *refit, const struct mount_table *inside,
			const char *path, struct strings *points)
{
	const json_t *known = json_object_get(fitted_part(refit->jail, "shares"), path), *id;
	size_t index;

	strings_add(points, path);
	if (!policy_has_root(&refit->jail->policy))
		return;
	json_array_foreach(json_object_get(known, "mounts"), index, id)
		for (size_t i = 0; i < inside->count; i++)
			if (inside->entries[i].id == (uint64_t)json_integer_value(id) &&
			    !path_within(inside->entries[i].point, RUN_DIR))
				strings_add(points, inside->entries[i].point);
}

/* Whoever is on a mount that a later one has covered can still walk down from there. */
static bool is_covered(const struct refit *refit, const struct mount_entry *entry)
{
	AUTO_CLOSE int top = open_beneath(refit->stage.root.top, entry->point, O_PATH);

	return top < 0 || jail_mounts_id(&refit->mounts, top) != entry->id;
}

static void add_mounts(struct loss *loss, const struct mount_table *inside,
		       const struct strings *points, const struct strings *near)
{
	for (const struct mount_entry *each = inside->entries;
	     each < inside->entries + inside->count; each++) {
		AUTO_FREE char *id = format_count(each->id);

		if (refit_meets(points, each->point, false) ||
		    ((refit_meets(points, each->point, true) ||
		      refit_meets(near, each->point, true)) &&
		     !path_is_kernels(each->point) && is_covered(loss->refit, each)))
			json_object_set_new(loss->mounts, id, json_true());
	}
}

/*
 * The jail's first mounts are locked against unmounting. But the kernel detaches all that is on a
 * mount point when that is removed from another namespace, which we can do if we made it.
 */
static bool remove_place(const struct refit *refit, const char *path)
{
	const struct tree *root = &refit->stage.root;

	return tree_remove(root, path) == 0 ||
	       (errno == EISDIR && tree_remove_dir(root, path) == 0);
}

static int close_place(const struct refit *refit, const char *path)
{
	AUTO_CLOSE int place = open_beneath(refit->stage.root.top, path, O_PATH);

	if (place < 0)
		return means_absent(errno) ? 0 : -1;

	/* The host may remove the place at any moment. */
	const bool failed = jail_mounts_enter(&refit->mounts) < 0 ||
			    (stage_mask(&refit->stage, place, false) < 0 && errno != ENOENT);
	jail_mounts_leave(&refit->mounts);
	return failed ? -1 : 0;
}

int shares_take_away(struct refit *refit, struct error *err)
{
	AUTO_MOUNT_TABLE struct mount_table inside = { 0 };
	AUTO_STRINGS struct strings points = { 0 };
	AUTO_JSON json_t *mounts = json_object();
	struct loss loss = { refit, mounts, true };

	if (!refit->reloads)
		return 0;
	if (stage_read_mounts(&refit->stage, &inside) < 0)
		return fail_errno(err, "read the jail's mounts");
	for (size_t i = 0; i < refit->lost.count; i++)
		find_points(refit, &inside, refit->lost.item[i], &points);
	add_mounts(&loss, &inside, &points, refit->hides_more ? &refit->hidden : &points);

	bool less = points.count || refit->hides_more;
	for (size_t i = 0; i < refit->fresh.count; i++)
		less = less || level(&refit->jail->access, refit->fresh.item[i]) <
				       level(refit->before, refit->fresh.item[i]);
	/* reload_account() ends such a jail beforehand. */
	if (less && policy_nests(&refit->jail->policy))
		return fail(err, "an inner namespace could keep a path that is taken away");
	if (less && (refit->killed = signal_holders(&loss, SIGKILL)) < 0)
		return fail_errno(err, "find what uses the paths that are taken away");
	strings_sort(&points);
	for (size_t i = points.count; i--;) {
		const char *point = points.item[i];
		const bool gone = remove_place(refit, point);

		if (!gone && close_place(refit, point) < 0)
			return fail_errno(err, "take %s away", point);
		if (!gone && access_path(&refit->jail->access, point) == REACH_SYSTEM)
			refit_note_unfit(refit, "no longer sharing ", point);
	}
	for (size_t i = 0; i < refit->lost.count; i++)
		json_object_del(fitted_part(refit->jail, "shares"), refit->lost.item[i]);
	return 0;
}

/* Lets go of the old directory and its filesystem, unless a process is still in there. */
static void retire(const struct refit *refit, const char *path)
{
	json_t *known = json_object_get(fitted_part(refit->jail, "shares"), path);
	AUTO_MOUNT_TABLE struct mount_table inside = { 0 };
	AUTO_JSON json_t *mounts = json_object();
	struct loss loss = { refit, mounts, false };
	const struct strings point = { (char *[]){ (char *)path }, 1 };

	if (!known || stage_read_mounts(&refit->stage, &inside) < 0)
		return;
	add_mounts(&loss, &inside, &point, &point);
	if (signal_holders(&loss, 0) != 0 || !remove_place(refit, path))
		return;

	json_t *ids = json_object_get(known, "mounts");
	for (size_t i = json_array_size(ids); i--;) {
		AUTO_FREE char *id =
			format_count((uint64_t)json_integer_value(json_array_get(ids, i)));

		if (json_object_get(mounts, id))
			json_array_remove(ids, i);
	}
}

static int put_share(struct refit *refit, const struct value *share, int copy, struct error *err)
{
	retire(refit, share->text);
	if (share_is_writable(share))
		landlock_permit(refit, share->text);

	const int result =
		jail_mounts_enter(&refit->mounts) < 0
			? -1
			: share_place(&refit->stage, share->text, fcntl(copy, F_DUPFD_CLOEXEC, 0));
	jail_mounts_leave(&refit->mounts);
	if (result < 0)
		return fail_errno(err, "mount %s", share->text);
	fitted_note_mount(refit->jail, share->text, copy);
	return 0;
}

static int mount_share(struct refit *refit, const struct value *share, struct error *err)
{
	AUTO_FREE char *stamp = fitted_stamp(&refit->host, share->text, refit->jail->account.name);
	AUTO_CLOSE int copy = share_copy(refit->jail, share, err);

	fitted_note_share(refit->jail, share, stamp);
	return copy < 0 ? -1 : put_share(refit, share, copy, err);
}

/* No write may land in a directory that the host has put aside. */
static int follow_share(struct refit *refit, const struct value *share, struct error *err)
{
	struct error problem;
	int result = mount_share(refit, share, &problem);

	/* The host may have replaced it again while it was being mounted. */
	if (result < 0)
		result = mount_share(refit, share, &problem);

	json_t *known = json_object_get(fitted_part(refit->jail, "shares"), share->text);
	json_object_del(known, "closed");
	if (result == 0)
		return 0;
	if (share->origin.file)
		fail_at(&problem, &share->origin);
	refit_note_problem(refit, &problem);
	json_object_set_new(known, "closed", json_true());
	return close_place(refit, share->text) < 0 ? fail_errno(err, "close %s", share->text) : 0;
}

int shares_mount(struct refit *refit, struct error *err)
{
	for (size_t i = 0; i < refit->fresh.count; i++)
		if (follow_share(refit, find_share(&refit->jail->policy, refit->fresh.item[i]),
				 err) < 0)
			return -1;
	landlock_catch_up(refit);

	const int result = jail_mounts_enter(&refit->mounts) < 0
				   ? fail_errno(err, "enter the jail's mounts")
				   : stage_hidden(&refit->stage, err);
	jail_mounts_leave(&refit->mounts);
	return result;
}
