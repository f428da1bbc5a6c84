#include "jailsh/streams.h"

#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>

#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/mac.h"
#include "lib/sys/presence.h"

/* What a terminal's input queue holds. */
#define TYPEAHEAD_MAX 4096

bool streams_want_terminal(void)
{
	return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static int copy_fd(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* Takes over `inner`, our non-blocking end of the stream `fd`. */
static int start_flow(struct streams *streams, int fd, int inner)
{
	struct flow *flow = &streams->flows[fd];
	const int outer = copy_fd(fd);

	flow->outward = fd != STDIN_FILENO;
	flow->from = flow->outward ? inner : outer;
	flow->to = flow->outward ? outer : inner;
	return inner < 0 || outer < 0 ? -1 : 0;
}

static bool readable_now(int fd)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };

	return poll(&input, 1, 0) == 1 && input.revents == POLLIN;
}

/* Reads what the terminal holds. A pending end-of-file would be lost in the change to raw mode. */
static size_t read_pending(const struct termios *modes, char *typed, size_t used)
{
	while (used < TYPEAHEAD_MAX && readable_now(STDIN_FILENO)) {
		const ssize_t got = read(STDIN_FILENO, typed + used, TYPEAHEAD_MAX - used);

		if (got < 0 || (got == 0 && !(modes->c_lflag & ICANON)))
			break;
		used += (size_t)got;
		if (modes->c_lflag & ICANON && used < TYPEAHEAD_MAX &&
		    (got == 0 || typed[used - 1] != '\n'))
			typed[used++] = (char)modes->c_cc[VEOF];
	}
	return used;
}

/* Makes our terminal raw. What was typed before has been echoed, so it is passed in silently. */
static int hand_over_terminal(const struct streams *streams, int slave)
{
	struct termios silent = streams->modes, raw = streams->modes;
	char typed[TYPEAHEAD_MAX];

	silent.c_lflag &= ~(tcflag_t)(ECHO | ECHONL);
	cfmakeraw(&raw);

	size_t used = read_pending(&streams->modes, typed, 0);
	if (tcsetattr(STDIN_FILENO, TCSANOW, &raw) < 0)
		return -1;
	used = read_pending(&raw, typed, used);
	if (used) {
		if (tcsetattr(slave, TCSANOW, &silent) < 0 ||
		    file_write_fd(streams->master, typed, used) < 0)
			return -1;
		/* Polling makes the kernel process queued input now, under these modes. */
		readable_now(slave);
	}
	return tcsetattr(slave, TCSANOW, &streams->modes);
}

static int open_terminal(struct streams *streams)
{
	if (tcgetattr(STDIN_FILENO, &streams->modes) < 0 || unlockpt(streams->master) < 0)
		return -1;

	AUTO_CLOSE int slave = ioctl(streams->master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (slave < 0 || hand_over_terminal(streams, slave) < 0 ||
	    fcntl(streams->master, F_SETFL, O_NONBLOCK) < 0)
		return -1;
	streams_resize(streams);
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (!isatty(fd))
			continue;
		streams->inside[fd] = copy_fd(slave);
		if (streams->inside[fd] < 0 ||
		    (fd != STDERR_FILENO && start_flow(streams, fd, copy_fd(streams->master)) < 0))
			return -1;
	}
	return 0;
}

/*
 * Inside, the agent has another host uid, and /dev/stderr opens the pipe anew. A pipe has no name
 * but in the /proc entries of its holders, so the wide mode opens it to nobody else.
 */
static bool open_up_pipe(int fd)
{
	struct statfs filesystem;

	return fstatfs(fd, &filesystem) == 0 && filesystem.f_type == PIPEFS_MAGIC &&
	       fchmod(fd, 0666) == 0;
}

static int open_pipe(struct streams *streams, int fd)
{
	const int theirs = fd == STDIN_FILENO ? 0 : 1;
	int ends[2];

	if (streams->direct)
		return streams->inside[fd] = copy_fd(fd);
	/* Under SELinux, the caller's pipe may have categories that the jail lacks. */
	if (!streams->tapped[fd] && !file_exists(SELINUX_FS) && open_up_pipe(fd))
		return streams->inside[fd] = copy_fd(fd);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	streams->inside[fd] = ends[theirs];
	if (start_flow(streams, fd, ends[!theirs]) < 0 || !open_up_pipe(ends[theirs]))
		return -1;
	return fcntl(ends[!theirs], F_SETFL, O_NONBLOCK);
}

int streams_open(struct streams *streams, int master, struct error *err)
{
	streams->master = master;
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		streams->inside[fd] = streams->flows[fd].from = streams->flows[fd].to = -1;
	if (master >= 0 && open_terminal(streams) < 0)
		return fail_errno(err, "set up the terminal");
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (streams->inside[fd] < 0 && open_pipe(streams, fd) < 0)
			return fail_errno(err, "set up descriptor %d", fd);
	return 0;
}

void streams_release(struct streams *streams)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close_fd(&streams->inside[fd]);
	/* stderr stays, for notices. */
	if (streams->master < 0) {
		close(STDIN_FILENO);
		close(STDOUT_FILENO);
	}
}

void streams_resize(const struct streams *streams)
{
	struct winsize size;

	if (streams->master >= 0 && ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0)
		ioctl(streams->master, TIOCSWINSZ, &size);
}

void streams_hang_up(struct streams *streams)
{
	flow_close(&streams->flows[STDIN_FILENO]);
	flow_close(&streams->flows[STDOUT_FILENO]);
	close_fd(&streams->master);
}

void streams_finish(struct streams *streams)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		flow_drain(&streams->flows[fd]);
	if (streams->master >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &streams->modes);
}
