#include "lib/bars.h"

#include <sys/file.h>
#include <time.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/path.h"
#include "lib/text.h"

#define KEY_BAR_SECONDS 600

static char *hold_file(const char *account)
{
	return xformat("%s/%s", HOLDS_DIR, account);
}

int account_hold(const char *account, struct error *err)
{
	AUTO_FREE char *path = hold_file(account);

	return dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(HOLDS_DIR, 0700, err) < 0
		       ? -1
		       : file_lock(path, err);
}

int account_check_held(const char *account, struct error *err)
{
	AUTO_FREE char *path = hold_file(account);
	AUTO_CLOSE int hold = open(path, O_RDONLY | O_CLOEXEC);

	if (hold < 0 ? errno == ENOENT : flock(hold, LOCK_SH | LOCK_NB) == 0)
		return 0;
	if (errno == EWOULDBLOCK)
		return fail(err, "the workspace of %s is being restored; try again shortly",
			    account);
	return fail_errno(err, "look at %s", path);
}

static char *key_file(const char *account, const char *fingerprint)
{
	char *path = xformat("%s/%s/%s", BARRED_DIR, account, fingerprint);

	for (char *c = strchr(path, '\0') - strlen(fingerprint); *c; c++)
		if (*c == '/')
			*c = '_';
	return path;
}

int key_bar(const char *account, const char *fingerprint, struct error *err)
{
	AUTO_FREE char *path = key_file(account, fingerprint);
	AUTO_FREE char *dir = xstrdup(path);

	path_up(dir);
	if (dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(BARRED_DIR, 0700, err) < 0 ||
	    dir_ensure(dir, 0700, err) < 0)
		return -1;
	return file_replace(path, "", 0600, err);
}

void key_unbar(const char *account, const char *fingerprint)
{
	AUTO_FREE char *path = key_file(account, fingerprint);

	unlink(path);
}

int key_check_barred(const char *account, const char *fingerprint, struct error *err)
{
	AUTO_FREE char *path = key_file(account, fingerprint);
	struct stat bar;

	if (stat(path, &bar) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "look for %s", path);
	if (time(NULL) - bar.st_mtime < KEY_BAR_SECONDS)
		return fail(err, "the key %s has just been removed", fingerprint);
	return 0;
}
