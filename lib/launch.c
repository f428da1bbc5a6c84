#include "lib/launch.h"

#include <sys/mman.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/text.h"

static int put_string(int fd, const char *text)
{
	return file_write_fd(fd, text, strlen(text) + 1);
}

int launch_pack(mode_t mask, const char *first, char *const *rest, struct error *err)
{
	struct launch_header header;
	AUTO_CLOSE int fd = memfd_create("launch", MFD_CLOEXEC);

	memset(&header, 0, sizeof(header));
	header.umask = mask;
	for (unsigned i = 0; i < RLIM_NLIMITS; i++)
		if (getrlimit(i, &header.limits[i]) < 0)
			return fail_errno(err, "read the session's limits");
	if (fd < 0 || file_write_fd(fd, &header, sizeof(header)) < 0 || put_string(fd, first) < 0)
		return fail_errno(err, "pack the command");
	for (; *rest; rest++)
		if (put_string(fd, *rest) < 0)
			return fail_errno(err, "pack the command");
	return take_fd(&fd);
}

int strings_pack(const struct strings *strings)
{
	AUTO_CLOSE int fd = memfd_create("strings", MFD_CLOEXEC);

	for (size_t i = 0; fd >= 0 && i < strings->count; i++)
		if (put_string(fd, strings->item[i]) < 0)
			return -1;
	return take_fd(&fd);
}

int strings_read(int fd, off_t offset, struct strings *strings)
{
	size_t length = 0;
	AUTO_FREE char *data = lseek(fd, offset, SEEK_SET) < 0 ? NULL : file_read_fd(fd, &length);

	for (size_t at = 0; data && at < length; at += strlen(data + at) + 1)
		strings_add(strings, data + at);
	return data ? 0 : -1;
}

int launch_unpack(int fd, struct launch *launch, struct error *err)
{
	if (lseek(fd, 0, SEEK_SET) < 0 || read(fd, &launch->header, sizeof(launch->header)) < 0 ||
	    strings_read(fd, sizeof(launch->header), &launch->strings) < 0)
		return fail_errno(err, "read the command");
	return launch->strings.count ? 0 : fail(err, "the command is cut short");
}
