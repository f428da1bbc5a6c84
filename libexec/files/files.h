/*
 * A file server shows one share to one jail through FUSE, where the kernel cannot map ids. It runs
 * outside the jail as the account itself, so the filesystem judges each call as it would for a
 * login of that account. It finds each file by name beneath the share, and follows no link.
 */
#pragma once

#define FUSE_USE_VERSION 31

#include <errno.h>
#include <fuse3/fuse.h>
#include <fuse3/fuse_lowlevel.h>

#include "lib/proto/files.h"

struct served {
	struct serve_plan plan;
	int top;
};

static inline const struct served *served(void)
{
	return fuse_get_context()->private_data;
}

/* FUSE's path, from the top. */
static inline const char *beneath(const char *path)
{
	return path[1] ? path + 1 : served()->plan.file[0] ? served()->plan.file : ".";
}

/* A system call's result, as FUSE wants it. */
static inline int outcome(ssize_t result)
{
	return result < 0 ? -errno : (int)result;
}
