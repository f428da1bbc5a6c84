/* git makes a changed file anew, by her umask. Of its rights, only whether it can run is the
 * agent's. */
#pragma once

#include "cli/project/trees.h"

struct rights {
	const char *dir;
	const struct differences *all;
	struct file_rights *item; /* one for each difference */
};

/* Before git changes those files. */
struct rights rights_note(const char *dir, const struct differences *all);

/* Gives each its mode, group and ACL back. Without `moved`, git has put the old files back. */
void rights_restore(const struct rights *rights, bool moved);

void rights_free(struct rights *rights);

#define AUTO_RIGHTS __attribute__((cleanup(rights_free)))
