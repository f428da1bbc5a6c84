#include "lib/device.h"

#include <glob.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "lib/cleanup.h"
#include "lib/text.h"

#define FIRST_SERIAL_MINOR 64
#define HVC_MAJOR 229
#define DEPTH_MAX 4

static const struct device standard[] = {
	{ "/dev/null", 1, 3 },	 { "/dev/zero", 1, 5 },	   { "/dev/full", 1, 7 },
	{ "/dev/random", 1, 8 }, { "/dev/urandom", 1, 9 }, { "/dev/tty", 5, 0 },
};

/* These get their numbers at boot, and each leads to a disk or to memory. */
static bool is_storage(unsigned major, unsigned minor)
{
	static const char *const kinds[] = { "bsg",	     "dax",	     "mtd",	  "nvme",
					     "nvme-generic", "scsi_generic", "scsi_tape", "ubi" };
	AUTO_FREE char *link = xformat("/sys/dev/char/%u:%u/subsystem", major, minor);
	AUTO_FREE char *kind = realpath(link, NULL);

	return kind && text_among(strrchr(kind, '/') + 1, kinds, COUNT(kinds));
}

static bool is_passable(unsigned major, unsigned minor)
{
	for (size_t i = 0; i < COUNT(standard); i++)
		if (standard[i].major == major && standard[i].minor == minor)
			return true;
	/* The machine's memory, its consoles and people's terminals, and disks by another door. */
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

/* Returns how many devices the pattern names. A directory stands for all that is in it. */
static int add_matches(struct devices *devices, const char *pattern, int depth, struct error *err)
{
	__attribute__((cleanup(globfree))) glob_t found = { 0 };
	int total = 0;

	if (glob(pattern, 0, NULL, &found) == GLOB_NOSPACE)
		return fail(err, "out of memory");
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		AUTO_FREE char *within = xformat("%s/*", path);
		struct stat status;
		int matched = 1;

		if (stat(path, &status) < 0)
			return fail_errno(err, "%s", path);
		if (S_ISDIR(status.st_mode) && depth < DEPTH_MAX)
			matched = add_matches(devices, within, depth + 1, err);
		else if (S_ISCHR(status.st_mode) &&
			 is_passable(major(status.st_rdev), minor(status.st_rdev)))
			add(devices, path, major(status.st_rdev), minor(status.st_rdev));
		else
			return fail(err,
				    "%s is a disk, a terminal, memory, or no device; no jail "
				    "may have it",
				    path);
		if (matched < 0)
			return -1;
		if (devices->count > DEVICES_MAX)
			return fail(err, "there are more than %d devices; name fewer", DEVICES_MAX);
		total += matched;
	}
	return total;
}

int devices_find(const struct policy *policy, struct devices *devices, struct error *err)
{
	const struct setting *patterns = &policy->settings[KEY_DEVICE];

	for (size_t i = 0; i < COUNT(standard); i++)
		add(devices, standard[i].path, standard[i].major, standard[i].minor);
	for (size_t i = 0; i < patterns->count; i++) {
		const int matched = add_matches(devices, patterns->values[i]->text, 0, err);

		if (matched == 0)
			fail(err, "%s matches no device on this host", patterns->values[i]->text);
		if (matched <= 0)
			return fail_at(err, &patterns->values[i]->origin);
	}
	return 0;
}

void devices_free(struct devices *devices)
{
	for (size_t i = 0; i < devices->count; i++)
		free(devices->item[i].path);
	free(devices->item);
	*devices = (struct devices){ 0 };
}
