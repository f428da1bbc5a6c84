#include "libexec/root/build/root_system.h"

#include <limits.h>
#include <sys/queue.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/store/share.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_table.h"
#include "lib/sys/mounts.h"
#include "lib/sys/presence.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/namespaces.h"
#include "libexec/root/build/overlay.h"
#include "libexec/root/build/root_files.h"

#define LOCAL "/usr/local"
#define ROOT_USER_FILE DATADIR "/root-user.list"

struct system {
	struct overlays overlays;
	const struct tree *root;
	struct mount_table mounts; /* the host's */
	struct strings points;	   /* where those are, each after the ones above it */
	unsigned covers;
	int usr_ids; /* the user namespace for binding /usr, or -1 */
};

static int list_mounts(struct system *system)
{
	if (mount_table_read(&system->mounts) < 0)
		return -1;
	for (size_t i = 0; i < system->mounts.count; i++)
		strings_add(&system->points, system->mounts.entries[i].point);
	strings_sort(&system->points);
	return 0;
}

static bool mount_holds_files(const struct mount_table *mounts, uint64_t id)
{
	for (size_t i = 0; i < mounts->count; i++)
		if (mounts->entries[i].id == id)
			return mount_type_holds_files(mounts->entries[i].type);
	return false;
}

static bool is_public_file(mode_t mode)
{
	return S_ISREG(mode) && mode & S_IROTH;
}

/* Whether the error is that of a mount which cannot be overlaid, such as another user's FUSE. */
static bool is_unsuitable(int problem)
{
	static const int reasons[] = { EACCES, EPERM,	EINVAL,	  EOPNOTSUPP, ENOENT,
				       ELOOP,  ENOTDIR, ENOTCONN, ESTALE,     EHOSTDOWN };

	for (size_t i = 0; i < COUNT(reasons); i++)
		if (problem == reasons[i])
			return true;
	return false;
}

/* A directory is covered with an empty one of its own, in which a share can still get a place. */
static int cover(struct system *system, int place, bool readable)
{
	const struct stage *stage = system->overlays.stage;
	const struct tree scratch = { stage->scratch.top, stage->root.uid, stage->root.gid,
				      .parents = 0700 };
	struct stat status;

	if (fstat(place, &status) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		return stage_mask(stage, place, readable);

	AUTO_FREE char *name = xformat(LAYERS "/cover-%u", system->covers++);
	AUTO_CLOSE int dir = tree_open_dir(&stage->scratch, LAYERS, 0700);
	AUTO_CLOSE int empty = dir < 0 ? -1 : tree_open_dir(&scratch, name, 0755);
	AUTO_CLOSE int copy = empty < 0 ? -1 : mount_copy(empty, "", MOUNT_PLAIN, -1);
	return mount_attach(copy, place);
}

/* A filesystem that cannot be idmapped gets an overlay also within /usr. */
static int copy_directory(struct system *system, const char *real)
{
	if (system->usr_ids >= 0 && path_within(real, "/usr")) {
		const int bound = mount_copy(AT_FDCWD, real, MOUNT_READ_ONLY, system->usr_ids);

		if (bound >= 0 || (errno != EINVAL && errno != EPERM))
			return bound;
	}
	return overlay_copy(&system->overlays, real);
}

/* Shows what the host has mounted at `real`, or else covers the place, as that mount does. */
static int follow_mount(struct system *system, const char *real, int place)
{
	struct statx status;

	if (statx(AT_FDCWD, real, AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT,
		  STATX_TYPE | STATX_MODE | STATX_MNT_ID, &status) < 0)
		return is_unsuitable(errno) ? cover(system, place, false) : -1;
	/* A later mount on a parent directory hides this one. */
	if (!(status.stx_attributes & STATX_ATTR_MOUNT_ROOT))
		return 0;
	/* A file that is masked with /dev/null reads as empty on the host too. */
	if (!mount_holds_files(&system->mounts, status.stx_mnt_id) ||
	    !(S_ISDIR(status.stx_mode) || is_public_file(status.stx_mode)))
		return cover(system, place, S_ISCHR(status.stx_mode));

	AUTO_CLOSE int copy = S_ISDIR(status.stx_mode) ? copy_directory(system, real)
						       : overlay_copy_bare(&system->overlays, real);
	if (copy < 0 && is_unsuitable(errno))
		return cover(system, place, false);
	return mount_attach(copy, place);
}

/* An overlay shows what lies beneath the host's mounts, so none of them may be passed over. */
static int add_submount(struct system *system, const char *real, const char *inside)
{
	const int top = system->root->top;
	AUTO_CLOSE int place = open_beneath(top, inside, O_PATH | O_NOFOLLOW);
	AUTO_FREE char *above = xstrdup(inside);

	if (place >= 0)
		return follow_mount(system, real, place);
	if (means_absent(errno))
		return 0;
	/*
	 * The overlay for `user = root` keeps us out of a closed directory, which the host may
	 * open.
	 */
	while (place < 0 && errno == EACCES && path_up(above))
		place = open_beneath(top, above, O_PATH);
	return place < 0 ? -1 : cover(system, place, false);
}

static int add_directory(struct system *system, const char *source, const char *path)
{
	AUTO_FREE char *real = realpath(source, NULL);

	if (!real || tree_mount(system->root, path, copy_directory(system, real)) < 0)
		return -1;
	for (size_t i = 0; i < system->points.count; i++) {
		const char *below = system->points.item[i];

		if (path_within(below, real) && !text_equal(below, real)) {
			AUTO_FREE char *inside = xformat("%s%s", path, below + strlen(real));

			if (add_submount(system, below, inside) < 0)
				return -1;
		}
	}
	return 0;
}

json_t *system_stamp(const struct mount_table *host, const char *path)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct stat status;

	if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return NULL;

	AUTO_FREE char *whole = fitted_stamp(host, path, NULL);
	json_t *stamp = json_pack("[s]", whole);
	/* Each tree in /opt is installed and replaced by itself. */
	AUTO_CLOSE int dir = text_equal(path, "/opt") ? open(path, O_PATH | O_CLOEXEC) : -1;
	if (dir >= 0)
		dir_list(dir, ".", &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *name = text_escape_word(names.item[i]);
		struct statx entry;

		if (statx(dir, names.item[i],
			  AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_STATX_DONT_SYNC, STATX_INO,
			  &entry) == 0)
			json_array_append_new(stamp, json_sprintf("%s %llx", name, entry.stx_ino));
	}
	return stamp;
}

/* As under ostree. */
static bool local_is_link(void)
{
	struct stat link, target;

	return lstat(LOCAL, &link) == 0 && S_ISLNK(link.st_mode) && stat(LOCAL, &target) == 0;
}

/* Of the host's, root_files.c puts in the links and the files. */
static int add_entry(struct system *system, const char *source, const char *path)
{
	const struct stage *stage = system->overlays.stage;
	const bool of_base = !text_equal(source, path);
	struct stat status;

	if (lstat(source, &status) < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	if (!S_ISDIR(status.st_mode))
		return of_base ? stage_copy(stage, source, path) : 0;
	if (!of_base)
		json_object_set_new(fitted_part(stage->jail, "trees"), path,
				    system_stamp(&system->mounts, path));
	if (add_directory(system, source, path) < 0)
		return -1;
	/* We mount within it, and follow no link. */
	if (!of_base && text_equal(path, "/usr") && local_is_link())
		return tree_remove(system->root, LOCAL) < 0 ? -1
							    : add_directory(system, LOCAL, LOCAL);
	return 0;
}

static int list_base(const char *base, bool for_root, struct strings *paths, struct error *err)
{
	static const char *const ours[] = { "dev", "home", "proc", "run", "sys", "tmp" };
	AUTO_STRINGS struct strings names = { 0 };

	if (base_check(base, for_root, err) < 0)
		return -1;
	if (dir_list(AT_FDCWD, base, &names) < 0)
		return fail_errno(err, "read %s", base);
	for (size_t i = 0; i < names.count; i++)
		if (!text_among(names.item[i], ours, COUNT(ours)))
			strings_take(paths, xformat("/%s", names.item[i]));
	return 0;
}

static int add_all(struct system *system, const struct strings *paths, struct error *err)
{
	const char *base = policy_base(&system->overlays.stage->jail->policy);

	if (list_mounts(system) < 0)
		return fail_errno(err, "read the host's mounts");
	for (size_t i = 0; i < paths->count; i++) {
		AUTO_FREE char *source = xformat("%s%s", base ? base : "", paths->item[i]);

		if (add_entry(system, source, paths->item[i]) < 0)
			return fail_errno(err, "put %s in the jail", source);
	}
	return 0;
}

/* Binds /usr only if nothing needs to write there, not even to make a mount point. */
static bool may_bind_usr(const struct jail *jail)
{
	const struct ceilings *ceilings = &jail->access.ceilings;
	/* On a bind mount, a mask goes when the host replaces the file. See nesting.h. */
	bool may = !local_is_link() && !policy_has_root(&jail->policy) &&
		   !policy_base(&jail->policy) &&
		   !(policy_nests(&jail->policy) && jail->access.hidden.count) &&
		   (text_equal(BINDIR, "/usr/bin") || text_equal(BINDIR, "/usr/local/bin"));

	for (size_t i = 0; i < ceilings->count; i++)
		may = may && !(ceilings->item[i].grant.kind == GRANT_WRITE &&
			       paths_overlap(ceilings->item[i].grant.subject, "/usr"));
	return may;
}

/*
 * Users map as in the jail, and no group does. The kernel refuses writes to a file whose group is
 * not mapped, so the host's sockets and FIFOs in /usr are shut.
 */
static int map_usr(const struct jail *jail, struct error *err)
{
	AUTO_FREE char *uids = idmap_for_jail(&jail->uids);
	AUTO_FREE char *gids = xformat("%u %u 1\n", jail->record.base, jail->record.base);

	return map_namespace_as(uids, gids, err);
}

int stage_directories(struct stage *stage, const struct strings *paths, struct error *err)
{
	AUTO_CLOSE int usr_ids = stage->binds_usr ? map_usr(stage->jail, err) : -1;
	AUTO_CLOSE int userns =
		stage->binds_usr && usr_ids < 0 ? -1 : init_namespace(stage->jail, "user", err);
	struct system system = {
		.overlays = { .stage = stage, .userns = userns },
		.root = &stage->root,
		.usr_ids = usr_ids,
	};
	const int result = userns < 0 ? -1 : add_all(&system, paths, err);

	mount_table_free(&system.mounts);
	strings_free(&system.points);
	strings_free(&system.overlays.mount_points);
	return result;
}

int stage_system(struct stage *stage, struct error *err)
{
	const struct policy *policy = &stage->jail->policy;
	AUTO_STRINGS struct strings paths = { 0 };

	stage->binds_usr = may_bind_usr(stage->jail);
	if ((policy_base(policy)
		     ? list_base(policy_base(policy), policy_has_root(policy), &paths, err)
		     : list_system(ROOT_LIST, &paths, err)) < 0)
		return -1;
	return stage_directories(stage, &paths, err);
}

static int renew(struct stage *stage, const char *entry)
{
	const char *last = strrchr(entry, '/');
	AUTO_FREE char *dir = xstrndup(entry, (size_t)(last - entry));

	if (text_equal(last, "/"))
		return stage_empty_dir(stage, dir, 0755);
	return text_equal(last, "/.") ? tree_dir(&stage->root, dir, 0755)
				      : tree_remove(&stage->root, entry);
}

int stage_root_user(struct stage *stage, struct error *err)
{
	AUTO_STRINGS struct strings paths = { 0 };

	if (!policy_has_root(&stage->jail->policy))
		return 0;
	if (list_system(ROOT_USER_FILE, &paths, err) < 0)
		return -1;
	for (size_t i = 0; i < paths.count; i++)
		if (renew(stage, paths.item[i]) < 0)
			return fail_errno(err, "renew %s in the jail", paths.item[i]);
	if (ruleset_allow(&stage->rules, stage->root.top, "/", ACCESS_WRITE) < 0)
		return fail_errno(err, "allow writing to /");
	return 0;
}
