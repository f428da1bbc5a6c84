/* File locks, which hold against the host and other machines too. */
#pragma once

#include "libexec/files/files.h"

/* Each that waits for a lock takes a thread. A further one gets ENOLCK. */
#define LOCK_WAITERS_MAX 32

void locks_fill(struct fuse_operations *operations);
