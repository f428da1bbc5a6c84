#include "lib/file.h"

#include <dirent.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "lib/cleanup.h"
#include "lib/path.h"
#include "lib/text.h"

char *file_read_fd(int fd, size_t *length)
{
	size_t size = 4096, used = 0;
	char *data = NULL;

	for (ssize_t got = 1; got; used += (size_t)got) {
		if (!data || used == size) {
			char *larger = xcalloc((size *= 2) + 1, 1);

			if (data)
				memcpy(larger, data, used);
			free(data);
			data = larger;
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

static int inherit_attributes(int fd, const char *path, mode_t mode)
{
	struct stat old;
	char label[256];

	if (stat(path, &old) < 0)
		return errno == ENOENT ? fchmod(fd, mode) : -1;

	const ssize_t length = getxattr(path, "security.selinux", label, sizeof(label));
	if (length > 0 && fsetxattr(fd, "security.selinux", label, (size_t)length, 0) < 0 &&
	    errno != EOPNOTSUPP)
		return -1;
	return fchown(fd, old.st_uid, old.st_gid) < 0 ? -1 : fchmod(fd, old.st_mode & 07777);
}

int file_replace(const char *path, const char *text, mode_t mode, struct error *err)
{
	/* A link stays a link: the file behind it is the one that its owner manages. */
	AUTO_FREE char *real = realpath(path, NULL);
	const char *target = real ? real : path;
	AUTO_FREE char *temporary = xformat("%s~XXXXXX", target);
	AUTO_FREE char *parent = xstrdup(target);
	AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return fail_errno(err, "write %s", path);
	if (file_write_fd(fd, text, strlen(text)) < 0 || inherit_attributes(fd, target, mode) < 0 ||
	    fsync(fd) < 0 || rename(temporary, target) < 0) {
		const int problem = errno;

		unlink(temporary);
		errno = problem;
		return fail_errno(err, "write %s", path);
	}
	path_up(parent);

	AUTO_CLOSE int dir = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return dir < 0 || fsync(dir) < 0 ? fail_errno(err, "sync %s", parent) : 0;
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

int file_look(const char *path, struct error *err)
{
	if (file_exists(path))
		return 1;
	return errno == ENOENT ? 0 : fail_errno(err, "look for %s", path);
}

int dir_ensure(const char *path, mode_t mode, struct error *err)
{
	if (mkdir(path, mode) < 0 && errno != EEXIST)
		return fail_errno(err, "make %s", path);
	return 0;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

int dir_list(int dir, const char *path, struct strings *names)
{
	struct dirent **entries;
	const int count = scandirat(dir, path, &entries, NULL, by_name);

	if (count < 0)
		return -1;
	for (int i = 0; i < count; i++) {
		if (!text_equal(entries[i]->d_name, ".") && !text_equal(entries[i]->d_name, ".."))
			strings_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return 0;
}

int open_resolved(int dir, const char *path, int flags, uint64_t resolve)
{
	const struct open_how how = { .flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve };
	int fd, tries = 0;

	/* EAGAIN means that something, anywhere, was renamed or mounted during a "..". */
	do
		fd = (int)syscall(SYS_openat2, dir, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && ++tries < 100);
	return fd;
}

int open_beneath(int dir, const char *path, int flags)
{
	path += strspn(path, "/");
	return open_resolved(dir, *path ? path : ".", flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
}

static int check_trusted(const char *path, int links_left, struct error *err)
{
	AUTO_FREE char *part = xstrdup(path);

	do {
		char target[PATH_MAX] = "";
		struct stat status;

		if (lstat(part, &status) < 0)
			return fail_errno(err, "%s", part);
		if (status.st_uid != 0)
			return fail(err, "%s is not owned by root; run: chown root %s", part, part);
		if (!S_ISLNK(status.st_mode)) {
			if (status.st_mode & (S_IWGRP | S_IWOTH))
				return fail(
					err,
					"%s can be changed by others than root; run: chmod go-w %s",
					part, part);
			continue;
		}
		if (links_left == 0 || readlink(part, target, sizeof(target) - 1) < 0)
			return fail(err, "cannot follow the link %s", part);

		AUTO_FREE char *next =
			target[0] == '/' ? xstrdup(target)
					 : xformat("%.*s/%s", (int)(strrchr(part, '/') - part),
						   part, target);
		if (check_trusted(next, links_left - 1, err) < 0)
			return -1;
	} while (path_up(part));
	return 0;
}

int file_check_trusted(const char *path, struct error *err)
{
	return check_trusted(path, 8, err);
}

char *file_read_trusted(const char *path, size_t *length, struct error *err)
{
	struct stat status;
	char *text = NULL;

	if (file_check_trusted(path, err) < 0)
		return NULL;

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd >= 0 && fstat(fd, &status) == 0) {
		if (!S_ISREG(status.st_mode)) {
			fail(err, "%s is not a regular file", path);
			return NULL;
		}
		text = file_read_fd(fd, length);
	}
	if (!text)
		fail_errno(err, "read %s", path);
	return text;
}

static int lock_within(int fd, int most_ms)
{
	for (int waited_ms = 0; flock(fd, LOCK_EX | LOCK_NB) < 0; waited_ms++) {
		if (errno != EWOULDBLOCK || waited_ms == most_ms)
			return -1;
		usleep(1000);
	}
	return 0;
}

int file_lock_fd(int fd, const char *name, struct error *err)
{
	if (lock_within(fd, 10000) == 0)
		return 0;
	return errno == EWOULDBLOCK ? fail(err, "another process has held %s for ten seconds", name)
				    : fail_errno(err, "lock %s", name);
}

int file_lock_briefly(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	return fd < 0 || lock_within(fd, 2000) < 0 ? -1 : take_fd(&fd);
}

int file_lock(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd < 0)
		return fail_errno(err, "open %s", path);
	return file_lock_fd(fd, path, err) < 0 ? -1 : take_fd(&fd);
}

bool file_lock_byte(int fd, off_t place)
{
	return fcntl(fd, F_OFD_SETLK,
		     &(struct flock){ .l_type = F_WRLCK, .l_start = place, .l_len = 1 }) == 0;
}
