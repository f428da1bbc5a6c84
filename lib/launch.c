#include "lib/launch.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/text.h"

/* A memory file of the header, which may be empty, and then the strings. */
static int pack(struct iovec header, const char *first, char *const *rest)
{
	AUTO_CLOSE int fd = memfd_create("strings", MFD_CLOEXEC);
	size_t size = header.iov_len + (first ? strlen(first) + 1 : 0);

	for (char *const *each = rest; each && *each; each++)
		size += strlen(*each) + 1;

	AUTO_FREE char *data = xcalloc(size, 1);
	char *end = mempcpy(data, header.iov_base, header.iov_len);
	if (first)
		end = stpcpy(end, first) + 1;
	for (; rest && *rest; rest++)
		end = stpcpy(end, *rest) + 1;
	return fd < 0 || file_write_fd(fd, data, size) < 0 ? -1 : take_fd(&fd);
}

int launch_pack(mode_t mask, const char *first, char *const *rest, struct error *err)
{
	struct launch_header header;

	memset(&header, 0, sizeof(header));
	header.umask = mask;
	for (unsigned i = 0; i < RLIM_NLIMITS; i++)
		if (getrlimit(i, &header.limits[i]) < 0)
			return fail_errno(err, "read the session's limits");

	const int fd = pack((struct iovec){ &header, sizeof(header) }, first, rest);
	return fd < 0 ? fail_errno(err, "pack the command") : fd;
}

int strings_pack(const struct strings *strings)
{
	return pack((struct iovec){ "", 0 }, NULL, strings->item);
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
