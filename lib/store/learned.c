#include "lib/store/learned.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/lock.h"

#define LEARNED_VERSION 1

static char *path_of(const char *account)
{
	return xformat("%s/%s", LEARNED_DIR, account);
}

int learned_add(const char *account, const char *grant, struct error *err)
{
	AUTO_FREE char *path = path_of(account);
	AUTO_JSON json_t *entry = json_pack("{si ss}", "version", LEARNED_VERSION, "grant", grant);
	AUTO_FREE char *line = json_line(entry);
	/* The empty line keeps it apart from one that was cut short. */
	AUTO_FREE char *text = xformat("\n%s", line);
	struct stat status;

	if (dir_ensure(LEARNED_DIR, 0700, err) < 0)
		return -1;

	AUTO_CLOSE int fd =
		open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd < 0 || file_lock_fd(fd, path, err) < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "open %s", path);
	errno = EFBIG;
	if ((size_t)status.st_size + strlen(text) >= FILE_MAX ||
	    file_write_fd(fd, text, strlen(text)) < 0)
		return fail_errno(err, "write %s", path);
	return 0;
}

int learned_read(const char *account, struct strings *grants, struct error *err)
{
	AUTO_FREE char *path = path_of(account);
	AUTO_FREE char *text = file_read(AT_FDCWD, path);
	AUTO_STRINGS struct strings lines = { 0 };

	if (!text)
		return errno == ENOENT ? 0 : fail_errno(err, "read %s", path);
	text_split(text, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_JSON json_t *entry = json_loads(lines.item[i], 0, NULL);

		if (entry && json_get_quantity(entry, "version") != LEARNED_VERSION)
			return fail(err, "%s was written by another version of agentjail", path);
		if (entry)
			strings_add(grants, json_get_text(entry, "grant"));
	}
	strings_sort(grants);
	return 0;
}

int learned_forget(const char *account, struct error *err)
{
	AUTO_FREE char *path = path_of(account);

	return file_remove(path, err);
}
