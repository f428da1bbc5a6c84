#include "lib/store/device.h"

#include <glob.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/gpus.h"

#define FIRST_SERIAL_MINOR 64
#define HVC_MAJOR 229
#define DEPTH_MAX 4

static const struct device standard[] = {
	{ "/dev/null", 1, 3 },	 { "/dev/zero", 1, 5 },	   { "/dev/full", 1, 7 },
	{ "/dev/random", 1, 8 }, { "/dev/urandom", 1, 9 }, { "/dev/tty", 5, 0 },
};

/* These devices get their numbers at boot, and lead to a disk or to memory. In doubt, say yes. */
static bool is_storage(unsigned major, unsigned minor)
{
	static const char *const kinds[] = { "bsg",	     "dax",	     "mtd",	  "nvme",
					     "nvme-generic", "scsi_generic", "scsi_tape", "ubi" };
	AUTO_FREE char *link = xformat("/sys/dev/char/%u:%u/subsystem", major, minor);
	AUTO_FREE char *kind = realpath(link, NULL);

	return kind ? text_among(strrchr(kind, '/') + 1, kinds, COUNT(kinds)) : errno != ENOENT;
}

static bool is_passable(unsigned major, unsigned minor)
{
	for (size_t i = 0; i < COUNT(standard); i++)
		if (standard[i].major == major && standard[i].minor == minor)
			return true;
	/* The machine's memory, its consoles, people's terminals, and raw disks. */
	return major != MEM_MAJOR && major != TTYAUX_MAJOR && major != VCS_MAJOR &&
	       (major != TTY_MAJOR || minor >= FIRST_SERIAL_MINOR) &&
	       major != UNIX98_PTY_SLAVE_MAJOR && major != MSR_MAJOR && major != HVC_MAJOR &&
	       !is_storage(major, minor);
}

static void add(struct devices *devices, const char *path, unsigned major, unsigned minor)
{
	for (size_t i = 0; i < devices->count; i++)
		if (text_equal(devices->item[i].path, path))
			return;
	devices->item = xgrow(devices->item, devices->count, sizeof(*devices->item));
	devices->item[devices->count++] = (struct device){ xstrdup(path), major, minor };
}

/* Whether the mode gives someone besides root all of these rights, written as those of others. */
static bool opens_to_users(const struct stat *status, mode_t rights)
{
	return (status->st_mode & rights) == rights ||
	       (status->st_gid != 0 && (status->st_mode >> 3 & rights) == rights) ||
	       (status->st_uid != 0 && (status->st_mode >> 6 & rights) == rights);
}

/* 1 if only root can both read and write the node, by its own mode or a directory's; or 0. */
static int is_kept_for_root(const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);
	mode_t rights = S_IROTH | S_IWOTH;
	struct stat status;

	do {
		if (!real || stat(real, &status) < 0)
			return -1;
		if (!opens_to_users(&status, rights))
			return 1;
		rights = S_IXOTH;
	} while (path_up(real));
	return 0;
}

/* What one value of `device` comes to. */
struct search {
	const char *written;
	struct devices *devices;
	size_t taken, left_out;
};

/* In the jail anyone can read and write it, so one that is root's alone must be named in full. */
static int add_node(struct search *search, const char *path, const struct stat *status,
		    struct error *err)
{
	const dev_t number = status->st_rdev;

	if (!S_ISCHR(status->st_mode) || !is_passable(major(number), minor(number)))
		return fail(err,
			    "%s is a disk, a terminal, memory, or no device; no jail may have it",
			    path);

	const int kept = text_equal(path, search->written) ? 0 : is_kept_for_root(path);
	if (kept < 0)
		return fail_errno(err, "%s", path);
	if (kept) {
		search->left_out++;
		return 0;
	}
	search->taken++;
	add(search->devices, path, major(number), minor(number));
	if (search->devices->count > DEVICES_MAX)
		return fail(err, "there are more than %d devices; name fewer", DEVICES_MAX);
	return 0;
}

static int stops_search(const char *path, int problem)
{
	(void)path;
	return problem != ENOENT && problem != ENOTDIR;
}

/* A directory stands for all that is in it. */
static int add_matches(struct search *search, const char *pattern, int depth, struct error *err)
{
	__attribute__((cleanup(globfree))) glob_t found = { 0 };
	const int result = glob(pattern, 0, stops_search, &found);

	if (result != 0 && result != GLOB_NOMATCH)
		return fail_errno(err, "look for %s", pattern);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		AUTO_FREE char *within = xformat("%s/*", path);
		struct stat status;

		if (stat(path, &status) < 0)
			return fail_errno(err, "%s", path);
		if ((S_ISDIR(status.st_mode) && depth < DEPTH_MAX
			     ? add_matches(search, within, depth + 1, err)
			     : add_node(search, path, &status, err)) < 0)
			return -1;
	}
	return 0;
}

int paths_match(const char *dir, const char *patterns, struct strings *paths)
{
	AUTO_STRINGS struct strings words = { 0 };

	text_split(patterns, " ", &words);
	for (size_t i = 0; i < words.count; i++) {
		__attribute__((cleanup(globfree))) glob_t found = { 0 };
		AUTO_FREE char *pattern =
			dir ? xformat("%s/%s", dir, words.item[i]) : xstrdup(words.item[i]);
		const int result = glob(pattern, 0, stops_search, &found);

		if (result != 0 && result != GLOB_NOMATCH)
			return -1;
		for (size_t j = 0; j < found.gl_pathc; j++)
			strings_add(paths, found.gl_pathv[j]);
	}
	return 0;
}

/* Only render nodes: a card's other node drives its screens. */
static int add_gpus(struct search *search, const struct gpu_maker *maker, struct error *err)
{
	AUTO_FREE char *driver = xformat(PCI_DRIVERS "/%s", maker->driver);
	AUTO_STRINGS struct strings nodes = { 0 }, renderers = { 0 };

	text_split(maker->nodes, " ", &nodes);
	if (paths_match(driver, PCI_ADDRESS "/drm/renderD*", &renderers) < 0)
		return fail_errno(err, "look for the cards in %s", driver);
	for (size_t i = 0; i < renderers.count; i++)
		strings_take(&nodes, xformat("/dev/dri%s", strrchr(renderers.item[i], '/')));
	for (size_t i = 0; i < nodes.count; i++)
		if (add_matches(search, nodes.item[i], 0, err) < 0)
			return -1;
	return 0;
}

static int add_value(struct devices *devices, const char *written, struct error *err)
{
	struct search search = { .written = written, .devices = devices };
	const struct gpu_maker *maker = gpu_maker(written);

	if ((maker ? add_gpus(&search, maker, err) : add_matches(&search, written, 0, err)) < 0)
		return -1;
	if (search.taken)
		return 0;
	if (search.left_out)
		return fail(err,
			    "%s matches only devices that are root's alone; name each by its path",
			    written);
	return fail(err, "%s matches no device on this host", written);
}

int devices_find(const struct policy *policy, struct devices *devices, struct error *err)
{
	const struct setting *patterns = &policy->settings[KEY_DEVICE];

	for (size_t i = 0; i < COUNT(standard); i++)
		add(devices, standard[i].path, standard[i].major, standard[i].minor);
	for (size_t i = 0; i < patterns->count; i++)
		if (add_value(devices, patterns->values[i]->text, err) < 0)
			return fail_at(err, &patterns->values[i]->origin);
	return 0;
}

void devices_free(struct devices *devices)
{
	for (size_t i = 0; i < devices->count; i++)
		free(devices->item[i].path);
	free(devices->item);
	*devices = (struct devices){ 0 };
}
