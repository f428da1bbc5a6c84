#include "libexec/root/helper/broker_files.h"

#include <fcntl.h>

#include "lib/base/cleanup.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/tree.h"

int task_broker_files(const struct job *job, struct message *done, struct error *err)
{
	static const char *const files[] = BROKER_HOST_FILES;
	const char *options =
		job->plan->mac == MAC_SELINUX
			? "mode=755 size=64m context=system_u:object_r:agentjail_resolver_t:s0"
			: "mode=755 size=64m";
	const struct tree tree = { job->order.number ? job->file
						     : mount_new("tmpfs", options,
								 MOUNT_PLAIN | MOUNT_ATTR_NOEXEC),
				   0, 0, .parents = 0755 };

	if (tree.top < 0 || (!job->order.number && tree_file(&tree, "/etc/nsswitch.conf", 0444,
							     "hosts: files dns\n") < 0))
		return fail_errno(err, "make the broker's root");
	for (size_t i = 0; i < COUNT(files); i++) {
		AUTO_CLOSE int file = open(files[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);

		if (file < 0 ? errno != ENOENT
			     : tree_copy(&tree, "/new", 0444, file) < 0 ||
				       renameat(tree.top, "new", tree.top, files[i] + 1) < 0)
			return fail_errno(err, "copy %s for the broker", files[i]);
	}
	return give_file(done, tree.top, "", err);
}
