/*
 * hide = "/a /b" would hide nothing while seeming to. A directory's name may end in a space or a
 * comma, so only the host can tell. That is why this is not in the parser, which also reads the
 * agent's text.
 */
#include "lib/store/config_paths.h"

#include <string.h>
#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/policy/keys.h"

/* In a value of these keys, a path starts at the first slash. */
static const enum key_id with_paths[] = {
	KEY_BASE,   KEY_READ,		KEY_WRITE,	 KEY_HIDE,   KEY_DEVICE, KEY_SHELL,
	KEY_SECRET, KEY_UPSTREAM_PROXY, KEY_MAY_REQUEST, KEY_NOTIFY, KEY_EXEC,
};

static const char *path_of(const struct value *value)
{
	for (size_t i = 0; value->text && i < COUNT(with_paths); i++)
		if (value->key == &keys[with_paths[i]])
			return strchr(value->text, '/');
	return NULL;
}

static bool is_several_paths(const char *path)
{
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		AUTO_FREE char *dir = xstrndup(path, (size_t)(slash - path));
		struct stat status;

		if (strchr(" ,", slash[-1]) &&
		    (lstat(dir, &status) < 0 || !S_ISDIR(status.st_mode)))
			return true;
	}
	return false;
}

int config_check_paths(struct config *config, struct error *err)
{
	for (size_t i = 0; i < config->count; i++) {
		for (size_t j = 0; j < config->sections[i].count; j++) {
			const struct value *value = &config->sections[i].values[j];
			const char *path = path_of(value);

			if (!path || !is_several_paths(path))
				continue;
			fail(err, "%s: \"%.60s\" looks like several paths; quote each by itself",
			     value->key->name, path);
			fail_at(err, &value->origin);
			if (section_blame(&config->sections[i], err) < 0)
				return -1;
		}
	}
	return 0;
}
