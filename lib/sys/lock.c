#include "lib/sys/lock.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <time.h>

#include "lib/base/cleanup.h"
#include "lib/sys/process.h"

#define LOCK_MS 10000

static int take(int fd, off_t place, bool wait)
{
	if (place == WHOLE_FILE)
		return flock(fd, wait ? LOCK_EX : LOCK_EX | LOCK_NB);
	return fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK,
		     &(struct flock){ .l_type = F_WRLCK, .l_start = place, .l_len = 1 });
}

/* Sleeps in the kernel. The timer repeats, in case it first goes off ahead of the sleep. */
int file_lock_byte_within(int fd, off_t place, unsigned most_ms)
{
	const struct itimerspec when = { { 0, 10000000 },
					 { most_ms / 1000, most_ms % 1000 * 1000000L } };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN };
	timer_t timer;

	if (take(fd, place, false) == 0)
		return 0;
	if (errno != EWOULDBLOCK || !most_ms ||
	    sigaction(SIGRTMIN, &(struct sigaction){ .sa_handler = interrupt }, NULL) < 0 ||
	    timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
		return -1;

	const int result = timer_settime(timer, 0, &when, NULL) < 0 ? -1 : take(fd, place, true);
	timer_delete(timer);
	errno = errno == EINTR ? EWOULDBLOCK : errno;
	return result;
}

int file_lock_fd(int fd, const char *name, struct error *err)
{
	if (file_lock_byte_within(fd, WHOLE_FILE, LOCK_MS) == 0)
		return 0;
	return errno == EWOULDBLOCK ? fail(err, "another process has held %s for ten seconds", name)
				    : fail_errno(err, "lock %s", name);
}

int file_lock(const char *path, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd < 0)
		return fail_errno(err, "open %s", path);
	return file_lock_fd(fd, path, err) < 0 ? -1 : take_fd(&fd);
}
