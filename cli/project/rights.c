#include "cli/project/rights.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/report.h"

#define ACL "system.posix_acl_access"

struct file_rights {
	mode_t mode; /* 0 if there was no file */
	gid_t group;
	char *acl;
	ssize_t acl_size;
};

struct rights rights_note(const char *dir, const struct differences *all)
{
	const struct rights rights = { dir, all, xcalloc(all->count, sizeof(*rights.item)) };

	for (size_t i = 0; i < all->count; i++) {
		AUTO_FREE char *path = xformat("%s/%s", dir, all->item[i].path);
		struct file_rights *one = &rights.item[i];
		struct stat status;

		if (!all->item[i].before || lstat(path, &status) < 0)
			continue;
		*one = (struct file_rights){ status.st_mode, status.st_gid,
					     .acl_size = lgetxattr(path, ACL, NULL, 0) };
		if (one->acl_size > 0) {
			one->acl = xcalloc((size_t)one->acl_size, 1);
			one->acl_size = lgetxattr(path, ACL, one->acl, (size_t)one->acl_size);
		}
	}
	return rights;
}

/* If its group cannot be kept, the new one gets no more than anyone. */
static int restore(const char *path, const struct file_rights *one, mode_t mode)
{
	const bool keeps_group = lchown(path, (uid_t)-1, one->group) == 0;

	if (one->acl_size <= 0)
		lremovexattr(path, ACL);
	else if (lsetxattr(path, ACL, one->acl, (size_t)one->acl_size, 0) < 0)
		return -1;
	return fchmodat(AT_FDCWD, path, keeps_group ? mode : (mode & 0707) | (mode & 07) << 3,
			AT_SYMLINK_NOFOLLOW);
}

void rights_restore(const struct rights *rights, bool moved)
{
	for (size_t i = 0; i < rights->all->count; i++) {
		const struct difference *change = &rights->all->item[i];
		const struct file_rights *one = &rights->item[i];
		AUTO_FREE char *path = xformat("%s/%s", rights->dir, change->path);
		const mode_t kept = one->mode & 0777,
			     runs = change->after == MODE_PROGRAM ? (kept & 0444) >> 2 : 0;

		if (S_ISREG(one->mode) && (!moved || S_ISREG(change->after)) &&
		    restore(path, one,
			    !moved || change->before == change->after ? kept
								      : (kept & 0666) | runs) < 0)
			report("%.200s has lost its mode: %s", change->path, strerror(errno));
	}
}

void rights_free(struct rights *rights)
{
	for (size_t i = 0; i < rights->all->count; i++)
		free(rights->item[i].acl);
	free(rights->item);
}
