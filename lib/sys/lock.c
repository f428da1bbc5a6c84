#include "lib/sys/lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include "lib/base/cleanup.h"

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
