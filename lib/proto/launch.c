#include "lib/proto/launch.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "lib/sys/strings_file.h"

int launch_pack(mode_t mask, const char *first, char *const *rest, struct error *err)
{
	struct launch_header header;

	memset(&header, 0, sizeof(header));
	header.umask = mask;
	for (unsigned i = 0; i < RLIM_NLIMITS; i++)
		if (getrlimit(i, &header.limits[i]) < 0)
			return fail_errno(err, "read the session's limits");

	AUTO_CLOSE int fd = memfile_make(&header, sizeof(header));
	if (fd < 0 || file_write_fd(fd, first, strlen(first) + 1) < 0 ||
	    strings_write(fd, rest) < 0)
		return fail_errno(err, "pack the command");
	return take_fd(&fd);
}

int launch_unpack(int fd, struct launch *launch, struct error *err)
{
	if (lseek(fd, 0, SEEK_SET) < 0 || read(fd, &launch->header, sizeof(launch->header)) < 0 ||
	    strings_read(fd, sizeof(launch->header), &launch->strings) < 0)
		return fail_errno(err, "read the command");
	return launch->strings.count ? 0 : fail(err, "the command is cut short");
}
