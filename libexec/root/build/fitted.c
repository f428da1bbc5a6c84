#include "libexec/root/build/fitted.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/store/share.h"
#include "lib/sys/file.h"
#include "lib/sys/jail_mounts.h"
#include "lib/sys/memfile.h"
#include "lib/sys/memfile_read.h"

json_t *fitted_part(struct jail *jail, const char *name)
{
	if (!jail->fitted)
		jail->fitted = json_pack("{s{} s{} s{} s{} s{}}", "shares", "files", "trees",
					 "trust", "writable");
	return json_object_get(jail->fitted, name);
}

char *fitted_identity(const struct stat *status)
{
	return xformat("%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

char *fitted_stamp(const struct mount_table *host, const char *path, const char *account)
{
	AUTO_CLOSE int file = share_reach(path, account);
	AUTO_STRINGS struct strings within = { 0 };
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return xstrdup("");
	for (const struct mount_entry *each = host->entries; each < host->entries + host->count;
	     each++)
		if (path_within(each->point, path) && !text_equal(each->point, path))
			strings_take(&within,
				     xformat("%s %jx %s", each->point, (uintmax_t)each->root.device,
					     each->root.path));
	strings_sort(&within);

	char *stamp = fitted_identity(&status);
	for (size_t i = 0; i < within.count; i++) {
		AUTO_FREE char *escaped = text_escape_word(within.item[i]);

		xappend(&stamp, " %s", escaped);
	}
	return stamp;
}

void fitted_note_share(struct jail *jail, const struct value *share, const char *stamp)
{
	json_t *shares = fitted_part(jail, "shares");

	if (!json_object_get(shares, share->text))
		json_object_set_new(shares, share->text, json_pack("{s[]}", "mounts"));
	json_object_update_new(
		json_object_get(shares, share->text),
		json_pack("{sb ss}", "write", share_is_writable(share), "stamp", stamp));
}

void fitted_note_mount(struct jail *jail, const char *path, int mount)
{
	const struct jail_mounts mounts = { .proc_self = jail->fds[FD_PROC_SELF] };

	json_array_append_new(
		json_object_get(json_object_get(fitted_part(jail, "shares"), path), "mounts"),
		json_quantity(jail_mounts_id(&mounts, mount)));
}

int fitted_finish(struct jail *jail, struct error *err)
{
	AUTO_FREE char *link = xformat("/proc/%d/root", jail->plan->init);
	AUTO_CLOSE int root = open(link, O_PATH | O_CLOEXEC);
	const char *path;
	json_t *share;

	if (root < 0 || (jail->fds[FD_FITTED] = memfile_make(NULL, 0)) < 0)
		return fail_errno(err, "note the jail's mounts");
	json_object_foreach(fitted_part(jail, "shares"), path, share) {
		AUTO_CLOSE int mount = open_beneath(root, path, O_PATH);

		/* A share within a hidden path has none that the jail could reach. */
		if (mount < 0 && errno != ENOENT && errno != ENOTDIR)
			return fail_errno(err, "note the mount of %s", path);
		if (mount >= 0)
			fitted_note_mount(jail, path, mount);
	}
	return fitted_save(jail, err);
}

int fitted_save(const struct jail *jail, struct error *err)
{
	AUTO_FREE char *text = json_line(jail->fitted);
	const size_t length = strlen(text);

	if (pwrite(jail->fds[FD_FITTED], text, length, 0) != (ssize_t)length ||
	    ftruncate(jail->fds[FD_FITTED], (off_t)length) < 0)
		return fail_errno(err, "note the jail's mounts");
	return 0;
}

int fitted_load(struct jail *jail, struct error *err)
{
	size_t size = 0;
	AUTO_FREE char *text = memfile_read(jail->fds[FD_FITTED], 0, &size);

	if (!text || !(jail->fitted = json_loadb(text, size, 0, NULL)))
		return fail_errno(err, "read the jail's mounts");
	return 0;
}
