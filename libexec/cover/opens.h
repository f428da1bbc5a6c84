/*
 * The kernel holds each open on a marked mount of the jail until this thread has judged its name.
 */
#pragma once

#include <sys/types.h>

#include "lib/base/string_list.h"

/* Starts the thread that answers for each open, and gives it the rules that hold now. */
int opens_start(int group, int descriptors);
void opens_follow(const struct strings *rules);

/* Has files that were found harmless judged again. */
void opens_forget(int group);

/* Removes the agent's own empty file, if it is new. Behind a file server the walk must do that. */
void opens_unmake(const char *path, ino_t inode);
