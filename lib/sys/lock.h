/* Locks on files. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

#define WHOLE_FILE (-1) /* as a place */

/* Takes an exclusive lock within ten seconds. Closing the descriptor releases it. */
int file_lock_fd(int fd, const char *name, struct error *err);

/* The same for a file that is made if need be. Returns the descriptor. */
int file_lock(const char *path, struct error *err);

/* Locks one byte, until this description of the file is closed. EWOULDBLOCK after `most_ms`. */
int file_lock_byte_within(int fd, off_t place, unsigned most_ms);

static inline bool file_lock_byte(int fd, off_t place)
{
	return file_lock_byte_within(fd, place, 0) == 0;
}
