#include "cli/log/rotated.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/spawn.h"

#define AGE_DIGITS_MAX 5 /* more make a date */

/*
 * audit.jsonl.3 is older than audit.jsonl.2. Names with dates sort by themselves, ahead of those.
 */
static unsigned long age_of(const char *path)
{
	const char *suffix = path + strlen(AUDIT_FILE) + 1;
	const size_t digits = strspn(suffix, "0123456789");

	return digits && digits <= AGE_DIGITS_MAX && strchr(".", suffix[digits])
		       ? strtoul(suffix, NULL, 10)
		       : ULONG_MAX;
}

static int by_age(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;

	return age_of(a) == age_of(b) ? strcmp(a, b) : age_of(a) > age_of(b) ? -1 : 1;
}

int rotated_list(struct strings *paths, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };

	if (dir_list(AT_FDCWD, LOG_DIR, &names) < 0 && errno != ENOENT)
		return fail_errno(err, "read %s", LOG_DIR);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xformat("%s/%s", LOG_DIR, names.item[i]);

		if (fnmatch(AUDIT_FILE "[._-][0-9]*", path, 0) == 0)
			strings_add(paths, path);
	}
	if (paths->count)
		qsort(paths->item, paths->count, sizeof(*paths->item), by_age);
	return 0;
}

static const char *unpacker_of(const char *path)
{
	static const char *const programs[][2] = {
		{ ".gz", "gzip" },   { ".xz", "xz" },	{ ".zst", "zstd" },
		{ ".bz2", "bzip2" }, { ".lz4", "lz4" },
	};

	for (size_t i = 0; i < COUNT(programs); i++)
		if (text_equal(strrchr(path, '.'), programs[i][0]))
			return programs[i][1];
	return NULL;
}

int rotated_open(const char *path, struct rotated *file, struct error *err)
{
	const char *program = unpacker_of(path);
	const int fd =
		program ? spawn_reading(ARGV(program, "-dcq", "--", path), &file->unpacker, err)
			: open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && program)
		return fail_within(err, "read %s", path);
	file->text = fd < 0 ? NULL : fdopen(fd, "r");
	return file->text ? 0 : fail_errno(err, "read %s", path);
}

int rotated_close(const char *path, struct rotated *file, bool read_whole, struct error *err)
{
	int status = ferror(file->text);

	(void)fclose(file->text);
	if (file->unpacker)
		TEMP_FAILURE_RETRY(waitpid(file->unpacker, &status, 0));
	return read_whole && status ? fail(err, "%s is damaged, and was read only in part", path)
				    : 0;
}
