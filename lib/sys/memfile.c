#include "lib/sys/memfile.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/file.h"

int memfile_make(const void *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("agentjail", MFD_CLOEXEC);

	return fd < 0 || file_write_fd(fd, data, size) < 0 ? -1 : take_fd(&fd);
}

void *memfile_read(int fd, off_t offset, size_t *size)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return NULL;
	*size = (size_t)MAX(status.st_size - offset, 0);
	errno = EFBIG;

	char *data = *size > MEMFILE_MAX ? NULL : xcalloc(*size + 1, 1);
	if (data && pread(fd, data, *size, offset) == (ssize_t)*size)
		return data;
	free(data);
	return NULL;
}
