/* The host's system files, as root.list names them: through one overlay for each host mount. */
#include <glob.h>
#include <limits.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/mount_table.h"
#include "lib/text.h"
#include "libexec/warden/mounts.h"
#include "libexec/warden/root.h"

#define LIST_FILE DATADIR "/root.list"

struct system {
	const struct stage *stage;
	int userns;
	struct strings mounts;	 /* the host's mount points that hold ordinary files */
	struct strings overlaid; /* overlay N, in the scratch space, is of the Nth of these */
};

/* A chroot under /opt may have the host's /proc or /dev mounted in it. */
static bool holds_files(const char *type)
{
	static const char *const others[] = {
		"autofs",  "binfmt_misc", "bpf",	"cgroup",    "cgroup2",	  "configfs",
		"debugfs", "devpts",	  "devtmpfs",	"efivarfs",  "hugetlbfs", "mqueue",
		"nsfs",	   "proc",	  "securityfs", "selinuxfs", "sysfs",	  "tracefs",
	};

	return !text_among(type, others, COUNT(others));
}

static int list_mounts(struct strings *mounts)
{
	AUTO_MOUNT_TABLE struct mount_table table = { 0 };

	if (mount_table_read(&table) < 0)
		return -1;
	for (size_t i = 0; i < table.count; i++)
		if (holds_files(table.entries[i].type))
			strings_add(mounts, table.entries[i].point);
	strings_sort(mounts);
	return 0;
}

/* Idmapped, root's files show as root's. Where the filesystem cannot do that, as nobody's. */
static int copy_mapped(const struct system *system, const char *path)
{
	const int mapped = mount_copy(AT_FDCWD, path, MOUNT_READ_ONLY, system->userns);

	if (mapped >= 0 || (errno != EINVAL && errno != EPERM))
		return mapped;
	return mount_copy(AT_FDCWD, path, MOUNT_READ_ONLY, -1);
}

static int make_overlay(const struct system *system, const char *mount_point, size_t number)
{
	const struct tree *scratch = &system->stage->scratch;
	AUTO_FREE char *lower = xformat("/layers/%zu/lower", number);
	AUTO_FREE char *upper = xformat("/layers/%zu/upper", number);
	AUTO_FREE char *work = xformat("/layers/%zu/work", number);
	AUTO_FREE char *merged = xformat("/layers/%zu/merged", number);
	AUTO_FREE char *options =
		xformat("lowerdir=" STAGE_DIR "%s upperdir=" STAGE_DIR "%s workdir=" STAGE_DIR
			"%s redirect_dir=on index=off metacopy=off",
			lower, upper, work);
	struct stat top;

	if (tree_mount(scratch, lower, copy_mapped(system, mount_point)) < 0 ||
	    fstatat(scratch->top, lower + 1, &top, 0) < 0)
		return -1;

	/* The top of an overlay takes its owner and mode from the upper layer. */
	const struct tree alike = { scratch->top, top.st_uid, top.st_gid, 0700 };
	if (tree_dir(&alike, upper, top.st_mode & 01777) < 0 || tree_dir(scratch, work, 0700) < 0)
		return -1;
	return tree_mount(scratch, merged, mount_new("overlay", options, MOUNT_PLAIN));
}

/* A bind mount of the host directory `real`, as the overlay of its mount has it. */
static int copy_overlaid(struct system *system, const char *real)
{
	AUTO_FREE char *mount_point = xstrdup(real);
	size_t number = 0;

	while (!mount_is_root(AT_FDCWD, mount_point) && path_up(mount_point))
		continue;
	while (number < system->overlaid.count &&
	       !text_equal(system->overlaid.item[number], mount_point))
		number++;
	if (number == system->overlaid.count) {
		strings_add(&system->overlaid, mount_point);
		if (make_overlay(system, mount_point, number) < 0)
			return -1;
	}

	AUTO_FREE char *path = xformat("layers/%zu/merged/%s", number, real + strlen(mount_point));
	return mount_copy(system->stage->scratch.top, path, MOUNT_PLAIN, -1);
}

/* A mount that cannot be overlaid, such as another user's FUSE, is left out. */
static void add_submount(struct system *system, const char *real, const char *inside)
{
	AUTO_CLOSE int place = open_beneath(system->stage->root.top, inside, O_PATH);
	struct stat status;

	if (place < 0 || lstat(real, &status) < 0)
		return;

	AUTO_CLOSE int copy = S_ISDIR(status.st_mode)	? copy_overlaid(system, real)
			      : S_ISREG(status.st_mode) ? copy_mapped(system, real)
							: -1;
	mount_attach(copy, place);
}

static int add_directory(struct system *system, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	if (!real || tree_mount(&system->stage->root, path, copy_overlaid(system, real)) < 0)
		return -1;
	for (size_t i = 0; i < system->mounts.count; i++) {
		const char *below = system->mounts.item[i];

		if (path_within(below, real) && !text_equal(below, real)) {
			AUTO_FREE char *inside = xformat("%s%s", path, below + strlen(real));

			add_submount(system, below, inside);
		}
	}
	return 0;
}

static int add_entry(struct system *system, const char *path)
{
	const struct tree *root = &system->stage->root;
	char target[PATH_MAX] = "";
	struct stat status;

	if (lstat(path, &status) < 0)
		return errno == ENOENT ? 0 : -1;
	if (S_ISLNK(status.st_mode))
		return readlink(path, target, sizeof(target) - 1) < 0
			       ? -1
			       : tree_link(root, path, target);
	if (S_ISDIR(status.st_mode))
		return add_directory(system, path);
	if (!S_ISREG(status.st_mode) || !(status.st_mode & S_IROTH))
		return 0;

	AUTO_CLOSE int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	return file < 0 ? -1 : tree_copy(root, path, status.st_mode & 0755, file);
}

static int add_listed(struct system *system, const struct strings *patterns, struct error *err)
{
	AUTO_STRINGS struct strings paths = { 0 };

	for (size_t i = 0; i < patterns->count; i++) {
		glob_t found = { 0 };

		if (patterns->item[i][0] != '/')
			return fail(err, "%s: %s is not absolute", LIST_FILE, patterns->item[i]);
		if (glob(patterns->item[i], GLOB_NOSORT, NULL, &found) == GLOB_NOSPACE)
			return fail(err, "out of memory");
		for (size_t j = 0; j < found.gl_pathc; j++)
			strings_add(&paths, found.gl_pathv[j]);
		globfree(&found);
	}
	strings_sort(&paths);
	for (size_t i = 0; i < paths.count; i++)
		if (add_entry(system, paths.item[i]) < 0)
			return fail_errno(err, "put %s in the jail", paths.item[i]);
	return 0;
}

int stage_system(struct stage *stage, struct error *err)
{
	AUTO_FREE char *list = file_read_trusted(LIST_FILE, NULL, err);
	AUTO_CLOSE int userns = list ? init_namespace(stage->jail, "user", err) : -1;
	AUTO_STRINGS struct strings patterns = { 0 };
	struct system system = { .stage = stage, .userns = userns };

	if (userns < 0)
		return -1;
	text_words(list, &patterns);

	const int result = list_mounts(&system.mounts) < 0
				   ? fail_errno(err, "read the host's mounts")
				   : add_listed(&system, &patterns, err);
	strings_free(&system.mounts);
	strings_free(&system.overlaid);
	return result;
}
