
#include "libexec/root/build/landlock.h"

#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/landlock.h"
#include "libexec/root/build/fitted.h"

#define FS_ABI_2 ((FS_REFER << 1) - 1)
#define FS_FOR_FILES (FS_EXECUTE | FS_READ_FILE | FS_WRITE_FILE | FS_TRUNCATE | FS_IOCTL_DEV)

/* Without FS_RESOLVE_UNIX, only sockets made in the jail can be connected to. */
static const uint64_t rights[] = {
	[ACCESS_READ] = FS_EXECUTE | FS_READ_FILE | FS_READ_DIR,
	[ACCESS_USE] = FS_WRITE_FILE | FS_TRUNCATE | FS_IOCTL_DEV,
	[ACCESS_WRITE] = (FS_ABI_2 | FS_TRUNCATE) & ~(FS_MAKE_CHAR | FS_MAKE_BLOCK),
	[ACCESS_CONNECT] = FS_READ_DIR | FS_RESOLVE_UNIX,
};

int ruleset_open(struct ruleset *rules, int abi, bool for_files, struct error *err)
{
	const uint64_t files = FS_ABI_2 | (abi >= 3 ? FS_TRUNCATE : 0) |
			       (abi >= 5 ? FS_IOCTL_DEV : 0) | (abi >= 9 ? FS_RESOLVE_UNIX : 0);
	const struct ruleset_attributes attributes = {
		.handled_fs = abi && for_files ? files : 0,
		.scoped =
			abi >= LANDLOCK_HAS_SCOPES ? SCOPE_ABSTRACT_UNIX_SOCKET | SCOPE_SIGNAL : 0,
	};

	rules->handled = attributes.handled_fs;
	rules->fd = attributes.handled_fs || attributes.scoped
			    ? landlock_create_ruleset(&attributes, sizeof(attributes), 0)
			    : open("/dev/null", O_RDONLY | O_CLOEXEC);
	return rules->fd < 0 ? fail_errno(err, "make the Landlock ruleset") : 0;
}

int ruleset_allow(const struct ruleset *rules, int root, const char *path,
		  enum landlock_access access)
{
	AUTO_CLOSE int place = open_beneath(root, path, O_PATH);

	return ruleset_allow_fd(rules, place, access);
}

int ruleset_allow_fd(const struct ruleset *rules, int place, enum landlock_access access)
{
	struct stat status;

	if (!rules->handled)
		return 0;
	if (place < 0 || fstat(place, &status) < 0)
		return -1;

	AUTO_FREE char *identity = fitted_identity(&status);
	if (access == ACCESS_WRITE)
		json_object_set_new(rules->writable, identity, json_true());

	const struct path_beneath rule = {
		.allowed_access = rights[access] & rules->handled &
				  (S_ISDIR(status.st_mode) ? UINT64_MAX : FS_FOR_FILES),
		.parent_fd = place,
	};
	return landlock_add_rule(rules->fd, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}
