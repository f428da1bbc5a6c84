/*
 * Linked into each program of the coverage build. libgcov would write its counters at exit, which
 * most of our processes never reach, or reach without any file system. So the counters become a
 * shared mapping of a file before main(), and no later pivot, filter, exec or kill can lose them.
 */
#include "tests/coverage/counts.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef PROGRAM
#define PROGRAM "unnamed"
#endif

extern char counts_start[], counts_end[];
void __gcov_dump(void);
void __wrap___gcov_exit(void);

void __wrap___gcov_exit(void)
{
}

static size_t counts_size(void)
{
	return (size_t)(counts_end - counts_start);
}

/* Adds what the file holds to the .gcda files, in place of running the program. */
__attribute__((noreturn)) static void dump(const char *path)
{
	if (read(open(path, O_RDONLY), counts_start, counts_size()) != (ssize_t)counts_size())
		_exit(1);
	__gcov_dump();
	_exit(0);
}

__attribute__((constructor)) static void share_counts(void)
{
	if (getenv("COVERAGE_DUMP"))
		dump(getenv("COVERAGE_DUMP"));

	const int file = open(COUNTS_DIR "/" PROGRAM, O_RDWR | O_CLOEXEC);
	if (file < 0)
		return;
	if (mmap(counts_start, counts_size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
		 0) == MAP_FAILED)
		abort();
	close(file);
}
