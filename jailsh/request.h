/* What the login shell hands to the command: a memory file that passes the warden unread. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "lib/alloc.h"
#include "lib/error.h"

/* Followed by the command and then the variables, each with its NUL. */
struct request_header {
	struct rlimit limits[RLIM_NLIMITS];
	mode_t umask;
};

struct request {
	struct request_header header;
	const char *command;
	struct strings session; /* the login shell's variables */
	struct strings strings; /* holds both */
};

/* Packs the command, and this process's limits, umask and variables. */
int request_pack(const char *command, struct error *err);

/* Adds the strings, each with its NUL, that a memory file holds from `offset` on. */
int strings_read(int fd, off_t offset, struct strings *strings);

/* For a process that is about to exec: what it reads is never freed. */
int request_unpack(int fd, struct request *request, struct error *err);
