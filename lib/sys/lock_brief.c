#include "lib/sys/lock_brief.h"

#include <fcntl.h>

#include "lib/base/cleanup.h"
#include "lib/sys/lock.h"

#define BRIEF_MS 2000

int file_lock_briefly(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	return fd < 0 || file_lock_byte_within(fd, WHOLE_FILE, BRIEF_MS) < 0 ? -1 : take_fd(&fd);
}
