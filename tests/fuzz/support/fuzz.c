#include "tests/fuzz/support/fuzz.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/value_types.h"

/* The linker's --wrap sends the calls of the code under test here. */
int __real_open(const char *path, int flags, ...);
int __real_openat(int dir, const char *path, int flags, ...);
FILE *__real_fopen(const char *path, const char *mode);

static const char *planted_path;
static char stand_in[32];

/* A limit that is a percentage needs a host. */
__attribute__((constructor)) static void set_host_size(void)
{
	host_size.memory = 16 * GIB;
	host_size.tasks = 32768;
}

int dispatch(const struct parser *parsers, size_t count, const uint8_t *data, size_t size)
{
	for (size_t i = 0; size && i < count; i++) {
		if (parsers[i].letter == (char)data[0]) {
			AUTO_FREE char *input = xcalloc(size, 1);

			memcpy(input, data + 1, size - 1);
			parsers[i].run(input, size - 1);
		}
	}
	return 0;
}

void plant(const char *path, const void *data, size_t size)
{
	static int file = -1;

	if (file < 0) {
		file = memfd_create("planted", MFD_CLOEXEC);
		(void)snprintf(stand_in, sizeof(stand_in), "/proc/self/fd/%d", file);
	}
	REQUIRE(pwrite(file, data, size, 0) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
	planted_path = path;
}

int planted_open(int flags)
{
	return __real_open(stand_in, (flags & ~(O_NOFOLLOW | O_CREAT | O_EXCL)) | O_CLOEXEC);
}

static bool is_planted(const char *path)
{
	return planted_path && text_equal(path, planted_path);
}

static int open_at(int dir, const char *path, int flags, va_list rest)
{
	return is_planted(path)
		       ? planted_open(flags)
		       : __real_openat(dir, path, flags, flags & O_CREAT ? va_arg(rest, int) : 0);
}

int __wrap_open(const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	const int fd = open_at(AT_FDCWD, path, flags, rest);
	va_end(rest);
	return fd;
}

int __wrap_openat(int dir, const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	const int fd = open_at(dir, path, flags, rest);
	va_end(rest);
	return fd;
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
	return __real_fopen(is_planted(path) ? stand_in : path, mode);
}
