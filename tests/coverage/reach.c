/* Linked into the builder of the coverage build: where it mounts a program, the counts go too. */
#include <fcntl.h>

#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/mounts.h"
#include "lib/sys/tree.h"
#include "tests/coverage/counts.h"

int __real_tree_mount(const struct tree *tree, const char *path, int mount);
int __wrap_tree_mount(const struct tree *tree, const char *path, int mount);

/* A test may have covered the host's /var/tmp. That loses counts, and must not refuse the login. */
int __wrap_tree_mount(const struct tree *tree, const char *path, int mount)
{
	if (mount >= 0 && (text_equal(path, JAILSH_PATH) || text_equal(path, INSIDE_COMMAND)))
		__real_tree_mount(tree, COUNTS_DIR,
				  mount_copy(AT_FDCWD, COUNTS_DIR, MOUNT_PLAIN, -1));
	return __real_tree_mount(tree, path, mount);
}
