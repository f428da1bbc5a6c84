#include "lib/store/revoked_keys.h"

#include <string.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"

#define REVOKED_SECONDS 600

static char *key_file(const char *account, const char *fingerprint)
{
	char *path = xformat("%s/%s/%s", REVOKED_DIR, account, fingerprint);

	for (char *c = strchr(path, '\0') - strlen(fingerprint); *c; c++)
		if (*c == '/')
			*c = '_';
	return path;
}

int key_revoke(const char *account, const char *fingerprint, struct error *err)
{
	AUTO_FREE char *path = key_file(account, fingerprint);
	AUTO_FREE char *dir = xstrdup(path);

	path_up(dir);
	if (dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(REVOKED_DIR, 0700, err) < 0 ||
	    dir_ensure(dir, 0700, err) < 0)
		return -1;
	return file_replace(path, "", 0600, err);
}

void key_unrevoke(const char *account, const char *fingerprint)
{
	AUTO_FREE char *path = key_file(account, fingerprint);

	unlink(path);
}

int key_check_revoked(const char *account, const char *fingerprint, struct error *err)
{
	AUTO_FREE char *path = key_file(account, fingerprint);
	struct stat bar;

	if (stat(path, &bar) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "look for %s", path);
	if (time(NULL) - bar.st_mtime < REVOKED_SECONDS)
		return fail(err, "the key %s has just been removed", fingerprint);
	return 0;
}
