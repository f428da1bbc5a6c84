/* What the fuzzers share. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "lib/sys/installed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                                         \
	((condition) ? (void)0                                                                     \
		     : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition),    \
			abort()))

/* One of a fuzzer's several parsers. Its input has a NUL after the last byte, and no slack. */
struct parser {
	char letter;
	void (*run)(const char *input, size_t size);
};

/* Gives the rest of the data to the parser whose letter it starts with. */
int dispatch(const struct parser *parsers, size_t count, const uint8_t *data, size_t size);

/*
 * From now on, opening `path` opens a memory file with these bytes, and the file planted before is
 * gone. So a reader is fuzzed as it is, and the machine's own file is never touched.
 */
void plant(const char *path, const void *data, size_t size);

/* The planted file, at its start. */
int planted_open(int flags);

/* The shipped lists, as this tree has them. */
static inline char *from_tree(const char *name)
{
	return installed_read_from("conf", name);
}
