/* The audit log's older files, as logrotate or an admin may have left them. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

struct rotated {
	FILE *text;
	pid_t unpacker; /* 0 for a plain file */
};

/* Adds their paths, oldest first. */
int rotated_list(struct strings *paths, struct error *err);

/* A compressed one is read through the host's own program for it. */
int rotated_open(const char *path, struct rotated *file, struct error *err);

/* If it was `read_whole`, fails unless it could all be unpacked. */
int rotated_close(const char *path, struct rotated *file, bool read_whole, struct error *err);
