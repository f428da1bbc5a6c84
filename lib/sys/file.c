#include "lib/sys/file.h"

#include <limits.h>
#include <linux/openat2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

char *file_read_fd(int fd, size_t *length)
{
	const size_t block = 8192;
	size_t size = 0, used = 0;
	char *data = NULL;

	for (ssize_t got = 1; got; used += (size_t)got) {
		if (used == size) {
			data = xgrow(data, size / block, block);
			size += block;
		}
		got = TEMP_FAILURE_RETRY(read(fd, data + used, size - used));
		if (got < 0 || used + (size_t)got > FILE_MAX) {
			errno = got < 0 ? errno : EFBIG;
			free(data);
			return NULL;
		}
	}
	if (length)
		*length = used;
	return data;
}

char *file_read(int dir, const char *path)
{
	AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	return fd < 0 ? NULL : file_read_fd(fd, NULL);
}

int file_number(int dir, const char *path, const char *name, uint64_t *number)
{
	AUTO_FREE char *text = file_read(dir, path);
	if (!text)
		return -1;

	AUTO_FREE char *value = name ? text_field(text, name) : xstrdup(text);
	if (value && text_after(value, "max")) {
		*number = UINT64_MAX;
	} else if (!value || !text_number(value, number)) {
		errno = ENODATA;
		return -1;
	}
	return 0;
}

int file_write_fd(int fd, const void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		const ssize_t wrote =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, length - done));

		if (wrote < 0)
			return -1;
		done += (size_t)wrote;
	}
	return 0;
}

int file_write(int dir, const char *path, const char *text)
{
	AUTO_CLOSE int fd = openat(dir, path, O_WRONLY | O_CLOEXEC);

	return fd < 0 ? -1 : file_write_fd(fd, text, strlen(text));
}

int dir_ensure(const char *path, mode_t mode, struct error *err)
{
	if (mkdir(path, mode) < 0 && errno != EEXIST)
		return fail_errno(err, "make %s", path);
	return 0;
}

int open_resolved(int dir, const char *path, int flags, uint64_t resolve)
{
	const struct open_how how = { .flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve };
	int fd, tries = 0;

	/* EAGAIN means that something, anywhere, was renamed or mounted during a "..". */
	do
		fd = openat2(dir, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++tries < 100);
	return fd;
}

int open_beneath(int dir, const char *path, int flags)
{
	path += strspn(path, "/");
	return open_resolved(dir, *path ? path : ".", flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
}
