#include "libexec/root/build/root_shares.h"

#include <sys/xattr.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/pattern.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/nesting.h"
#include "lib/store/hidden.h"
#include "lib/store/share.h"
#include "lib/store/share_server.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/presence.h"
#include "libexec/root/build/disks.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/namespaces.h"
#include "libexec/root/build/quota.h"

/* Whether the path lies strictly beneath a share of one kind. */
static bool beneath_share(const struct stage *stage, enum key_id kind, const char *path)
{
	const struct setting *shares = &stage->jail->policy.settings[kind];

	for (size_t i = 0; i < shares->count; i++)
		if (path_within(path, shares->values[i]->text) &&
		    !text_equal(path, shares->values[i]->text))
			return true;
	return false;
}

static bool is_shared(const struct stage *stage, const char *path)
{
	return beneath_share(stage, KEY_READ, path) || beneath_share(stage, KEY_WRITE, path) ||
	       path_within(path, stage->home);
}

/*
 * A mount point cannot be renamed. Without this, the agent could move the parent of a hidden or
 * read-only path aside, and find it uncovered at its next login.
 */
static int pin_parents(const struct stage *stage, const char *path)
{
	AUTO_FREE char *parent = xstrdup(path);

	while (path_up(parent)) {
		if (!beneath_share(stage, KEY_WRITE, parent) && !path_within(parent, stage->home))
			continue;

		AUTO_CLOSE int dir = open_beneath(stage->root.top, parent, O_PATH | O_DIRECTORY);
		if (dir < 0 && means_absent(errno))
			continue;
		if (dir >= 0 && mount_is_root(dir, "") > 0)
			continue;
		if (stage->live && jail_mounts_pin(stage->live, dir) < 0 && errno != ENOENT)
			return -1;
		if (stage->live)
			continue;

		AUTO_CLOSE int pin = dir < 0 ? -1 : mount_copy(dir, "", MOUNT_RECURSIVE, -1);
		if (mount_attach(pin, dir) < 0)
			return -1;
	}
	return 0;
}

/* The level keeps other agents out. What is made within inherits the type. */
static int label_workspace(const struct jail *jail, int dir)
{
	AUTO_FREE char *label = selinux_file_label(jail->record.base, "agentjail_work_t");

	if (jail_mac(jail) != MAC_SELINUX)
		return 0;
	return fsetxattr(dir, "security.selinux", label, strlen(label) + 1, 0);
}

static int check_room(const struct jail *jail, int fd, const char *path, struct error *err)
{
	return jail_setting(jail, KEY_DISK) == UNLIMITED ? 0 : share_check_room(fd, path, err);
}

int workspace_open(struct jail *jail, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", WORK_DIR, jail->account.name);
	AUTO_CLOSE int workspace = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (workspace < 0 || fstat(workspace, &status) < 0 || label_workspace(jail, workspace) < 0)
		return fail_errno(err, "open the workspace %s", path);
	/* The jail's root can give it to another of the jail's ids. */
	if (status.st_uid != jail->account.uid &&
	    (status.st_uid - jail->record.base >= RANGE_SIZE ||
	     fchown(workspace, jail->account.uid, jail->account.gid) < 0))
		return fail(err, "the workspace %s does not belong to %s", path,
			    jail->account.name);

	const int quota = quota_apply(jail, workspace, err);
	if (quota < 0 || (!quota && check_room(jail, workspace, path, err) < 0))
		return -1;
	jail->plan->has_quota = quota;
	return take_fd(&workspace);
}

static int mount_workspace(const struct stage *stage, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", WORK_DIR, stage->jail->account.name);
	AUTO_CLOSE int workspace = workspace_open(stage->jail, err);
	AUTO_CLOSE int userns =
		workspace < 0 ? -1 : map_namespace(stage->jail, idmap_for_workspace, err);
	const int copy = userns < 0 ? -1 : share_mount(workspace, path, MOUNT_PLAIN, userns, err);
	if (copy < 0)
		return -1;
	/* Hardened hosts have noexec on /var. The agent can run what it writes in /tmp anyway. */
	return mount_allow(copy, MOUNT_ATTR_NOEXEC) < 0 ||
			       tree_mount(&stage->root, stage->home, copy) < 0
		       ? fail_errno(err, "mount %s", path)
		       : 0;
}

static int add_workspace(const struct stage *stage, struct error *err)
{
	const bool persistent = jail_setting(stage->jail, KEY_WORKSPACE) == WORKSPACE_PERSISTENT;

	if (tree_dir(&stage->root, JAIL_HOMES, 0755) < 0 ||
	    tree_dir(&stage->own, stage->home, 0700) < 0)
		return fail_errno(err, "make %s", stage->home);
	if (persistent && mount_workspace(stage, err) < 0)
		return -1;
	if (ruleset_allow(&stage->rules, stage->root.top, stage->home, ACCESS_WRITE) < 0)
		return fail_errno(err, "allow writing to %s", stage->home);
	return 0;
}

/* Within another share, the mount point must exist on the host already. */
int share_place(const struct stage *stage, const char *path, int copy)
{
	if (!is_shared(stage, path))
		return tree_mount(&stage->root, path, copy);

	AUTO_CLOSE int owned = copy;
	if (pin_parents(stage, path) < 0)
		return -1;

	AUTO_CLOSE int place = open_beneath(stage->root.top, path, O_PATH);
	return mount_attach(owned, place);
}

/* The user namespace in whose mounts the account's ids are the jail's. */
static int share_ids(struct jail *jail, bool writable, struct error *err)
{
	int *ids = &jail->fds[writable ? FD_WRITE_IDS : FD_READ_IDS];

	if (*ids < 0)
		*ids = map_namespace(jail, writable ? idmap_for_shares : idmap_for_read_shares,
				     err);
	return *ids;
}

int share_copy(struct jail *jail, const struct value *share, struct error *err)
{
	const bool writable = share_is_writable(share);
	const uint64_t attributes = (writable ? MOUNT_PLAIN : MOUNT_READ_ONLY) | MOUNT_RECURSIVE;
	AUTO_CLOSE int source = share_open(share->text, writable, jail->account.name, err);
	const int ids = source < 0 ? -1 : share_ids(jail, writable, err);

	if (ids < 0)
		return -1;

	AUTO_CLOSE int copy = mount_copy(source, "", attributes, ids);
	/* The server keeps the reserve itself, so that the monitor never waits for NFS. */
	if (copy < 0 && share_needs_server(source, ids))
		return share_serve(jail->plan,
				   &(struct serving){ share->text, source, writable,
						      jail_setting(jail, KEY_DISK) != UNLIMITED },
				   err);
	if (copy < 0)
		return fail_errno(err, "mount %s", share->text);
	return writable && check_room(jail, source, share->text, err) < 0 ? -1 : take_fd(&copy);
}

static int add_share(const struct stage *stage, const struct mount_table *host,
		     const struct value *share, struct error *err)
{
	const bool writable = share_is_writable(share);
	AUTO_FREE char *stamp = fitted_stamp(host, share->text, stage->jail->account.name);
	const int copy = share_copy(stage->jail, share, err);

	if (copy < 0)
		return -1;
	fitted_note_share(stage->jail, share, stamp);
	if (share_place(stage, share->text, copy) < 0 ||
	    (writable &&
	     ruleset_allow(&stage->rules, stage->root.top, share->text, ACCESS_WRITE) < 0))
		return fail_errno(err, "mount %s", share->text);
	return 0;
}

int stage_shares(struct stage *stage, struct error *err)
{
	size_t count;
	AUTO_FREE const struct value **shares = policy_shares(&stage->jail->policy, &count);
	AUTO_MOUNT_TABLE struct mount_table host = { 0 };

	if (count && mount_table_read(&host) < 0)
		return fail_errno(err, "read the host's mounts");
	if (add_workspace(stage, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++)
		if (add_share(stage, &host, shares[i], err) < 0)
			return fail_at(err, &shares[i]->origin);
	return disks_list(stage->jail, &host, err);
}

int ceilings_map_ids(struct jail *jail, struct error *err)
{
	const struct ceilings *ceilings = &jail->access.ceilings;
	const bool writes = ceilings_have(ceilings, GRANT_WRITE);

	/* A ceiling for writing also covers a grant to read. */
	if ((writes || ceilings_have(ceilings, GRANT_READ)) && share_ids(jail, false, err) < 0)
		return -1;
	return writes && share_ids(jail, true, err) < 0 ? -1 : 0;
}

static int allow_ceiling(struct stage *stage, const char *path)
{
	AUTO_CLOSE int source = share_reach(path, stage->jail->account.name);
	AUTO_FREE char *above = xstrdup(path);
	struct stat status = { .st_mode = S_IFDIR };

	/* What is missing or a link cannot be granted, and the request says so. */
	if (source < 0 ? !means_absent(errno) : fstat(source, &status) < 0)
		return -1;

	const bool served =
		source >= 0 && share_needs_server(source, stage->jail->fds[FD_WRITE_IDS]);
	const bool placed = !is_shared(stage, path);
	if (source >= 0 && !served && ruleset_allow_fd(&stage->rules, source, ACCESS_WRITE) < 0)
		return -1;
	if (S_ISDIR(status.st_mode) && (placed || served) &&
	    ((placed && tree_dir(&stage->root, path, 0755) < 0) ||
	     ruleset_allow(&stage->rules, stage->root.top, path, ACCESS_WRITE) < 0))
		return -1;
	/* A file server's inodes are new with each grant. */
	if (!served || !path_up(above) || !above[1])
		return 0;
	return placed && tree_dir(&stage->root, above, 0755) < 0
		       ? -1
		       : ruleset_allow(&stage->rules, stage->root.top, above, ACCESS_WRITE);
}

/*
 * Landlock's rules are fixed when the jail starts, so each path that may be granted for writing
 * gets its rules now: on the host's inode, and on the place under which parts of it will appear.
 */
int stage_ceilings(struct stage *stage, struct error *err)
{
	const struct ceilings *ceilings = &stage->jail->access.ceilings;

	if (ceilings_map_ids(stage->jail, err) < 0)
		return -1;
	for (const struct ceiling *each = ceilings->item; each < ceilings->item + ceilings->count;
	     each++) {
		const char *path = each->grant.subject;

		if (each->grant.kind == GRANT_WRITE && allow_ceiling(stage, path) < 0) {
			fail_errno(err, "prepare for writing to %s", path);
			return fail_at(err, &each->value->origin);
		}
	}
	return 0;
}

static int hide(const struct stage *stage, const char *written, struct error *err)
{
	struct access *access = &stage->jail->access;
	AUTO_FREE char *path = hidden_resolve(stage->root.top, access, written, err);

	const bool nests = policy_nests(access->policy);

	if (!path || hidden_add(access, path, err) < 0 ||
	    (nests && nesting_check_hidden(access, path, err) < 0))
		return -1;
	/* The coverer finds what a wildcard stands for, before the first command. */
	if (!pattern_is_plain(path))
		return 0;
	if (pin_parents(stage, path) < 0)
		return fail_errno(err, "pin the parents of a hidden path");

	AUTO_CLOSE int place = open_beneath(stage->root.top, path, O_PATH);
	if (place < 0 && (errno == ENOENT || errno == ENOTDIR))
		return nests && access_is_built_in(access, path)
			       ? fail(err, "with %s, a hidden path must exist",
				      nesting_cause(access->policy))
			       : 0;
	/* A read-only or served share may be closed to root. The coverer still judges each open. */
	if (place < 0 && errno == EACCES && is_shared(stage, path) && !nests)
		return 0;
	/*
	 * The overlay for `user = root` keeps us out of a closed directory, which the host may
	 * open.
	 */
	while (place < 0 && errno == EACCES && !is_shared(stage, path) && path_up(path))
		place = open_beneath(stage->root.top, path, O_PATH);
	/* The host may have removed it just now. The coverer holds whatever gets the name. */
	return stage_mask(stage, place, false) < 0 && errno != ENOENT
		       ? fail_errno(err, "hide a path")
		       : 0;
}

int stage_hidden(struct stage *stage, struct error *err)
{
	const struct setting *written = &stage->jail->policy.settings[KEY_HIDE];
	const struct strings *hidden = &stage->jail->access.hidden;

	/* The patterns as written come first. Those that the loop adds have been masked already. */
	for (size_t i = 0, count = hidden->count; i < count; i++)
		if (hide(stage, hidden->item[i], err) < 0)
			return i < written->count && !stage->live
				       ? fail_at(err, &written->values[i]->origin)
				       : -1;
	return 0;
}
