/* Changes to the host's files that can be taken back together. */
#pragma once

#include <stddef.h>

#include "lib/base/error.h"

struct changes {
	struct change {
		char *path;
		char *before; /* NULL if there was no such file */
	} * items;
	size_t count;
};

/* Gives a file this text, or removes it if that is NULL. Leaves alone one that is already so. */
int change_file(struct changes *changes, const char *path, const char *text, struct error *err);

/* Puts every file back, and reports on stderr any that it cannot. */
void changes_revert(struct changes *changes);

/* Prints each file that now differs from what it was. Returns how many do. */
size_t changes_print(const struct changes *changes);

void changes_free(struct changes *changes);

/*
 * Takes the lock that the admin's commands hold while they change the host, and holds off Ctrl-C.
 */
int changes_begin(struct error *err);

/*
 * The same for what stops an agent, which goes on without the lock, and returns -1, if that is
 * held.
 */
int changes_begin_urgently(void);
