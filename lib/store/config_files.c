/* Which files make up the configuration, and who may have written them. */
#include "lib/store/config_files.h"

#include <fnmatch.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/policy/net_policy.h"
#include "lib/policy/value_types.h"
#include "lib/store/config_paths.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/trusted.h"

#define PROFILES_FILE DATADIR "/profiles.conf"

static int add_trusted(struct config *config, const char *path, const struct draft *draft,
		       struct error *err)
{
	size_t length;
	AUTO_FREE char *data = file_read_trusted(
		draft && text_equal(draft->path, path) ? draft->copy : path, &length, err);

	return data ? config_add(config, path, data, length, err) : -1;
}

bool config_is_drop_in(const char *name)
{
	return fnmatch("*.conf", name, FNM_PERIOD) == 0;
}

static int add_drop_ins(struct config *config, const struct draft *draft, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct stat status;

	if (lstat(CONFIG_DIR, &status) < 0 && errno == ENOENT)
		return 0;
	if (file_check_trusted(CONFIG_DIR, err) < 0)
		return -1;
	if (dir_list(AT_FDCWD, CONFIG_DIR, &names) < 0)
		return fail_errno(err, "read %s", CONFIG_DIR);
	if (draft && text_after(draft->path, CONFIG_DIR "/")) {
		strings_add(&names, strrchr(draft->path, '/') + 1);
		strings_sort(&names);
	}
	if (names.count > CONFIG_FILES_MAX)
		return fail(err, "%s has more than %d files; join some", CONFIG_DIR,
			    CONFIG_FILES_MAX);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xformat("%s/%s", CONFIG_DIR, names.item[i]);

		if (draft && text_among(path, (const char *const *)draft->removed.item,
					draft->removed.count))
			continue;
		if (config_is_drop_in(names.item[i]) && add_trusted(config, path, draft, err) < 0)
			return -1;
	}
	return 0;
}

static int finish(struct config *config, struct error *err)
{
	if (config_finish(config, err) < 0 || config_check_paths(config, err) < 0 ||
	    config_check_credentials(config, err) < 0)
		return -1;
	return config_check_presets(config, installed_read, err);
}

int config_load(struct config *config, struct error *err)
{
	return config_load_draft(config, NULL, err);
}

int config_load_draft(struct config *config, const struct draft *draft, struct error *err)
{
	if (config_measure_host(err) < 0 || add_trusted(config, PROFILES_FILE, NULL, err) < 0 ||
	    add_trusted(config, CONFIG_FILE, draft, err) < 0 ||
	    add_drop_ins(config, draft, err) < 0)
		return -1;
	return finish(config, err);
}

int config_load_file(struct config *config, const char *path, struct error *err)
{
	const char *const paths[] = { PROFILES_FILE, path };

	if (config_measure_host(err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(paths); i++) {
		size_t length = 0;
		AUTO_CLOSE int fd = open(paths[i], O_RDONLY | O_CLOEXEC | O_NOCTTY);
		AUTO_FREE char *data = fd < 0 ? NULL : file_read_fd(fd, &length);

		if (!data)
			return fail_errno(err, "read %s", paths[i]);
		if (config_add(config, paths[i], data, length, err) < 0)
			return -1;
	}
	return finish(config, err);
}

int config_measure_host(struct error *err)
{
	struct sysinfo host;
	uint64_t pids, threads;

	if (sysinfo(&host) < 0)
		return fail_errno(err, "ask for the size of the host's memory");
	if (file_number(AT_FDCWD, "/proc/sys/kernel/pid_max", NULL, &pids) < 0 ||
	    file_number(AT_FDCWD, "/proc/sys/kernel/threads-max", NULL, &threads) < 0)
		return fail_errno(err, "read the host's pid_max and threads-max");
	host_size =
		(struct host_size){ (uint64_t)host.totalram * host.mem_unit, MIN(pids, threads) };
	return 0;
}
