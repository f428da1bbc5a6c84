/* Puts up the mounts that the coverer asks for. */
#include <string.h>
#include <sys/statvfs.h>

#include "lib/base/cleanup.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"
#include "libexec/warden/surgery.h"

int graft_find_pins(struct jail *jail)
{
	struct surgery surgery = { jail, .root = -1 };

	jail->covers.pins =
		surgery_enter(&surgery) < 0 ? -1 : open_beneath(surgery.root, PINS_DIR, O_PATH);
	surgery_leave(&surgery);
	return jail->covers.pins;
}

/*
 * No directory can be renamed while something is mounted on it anywhere in the namespace. Doing
 * that out of sight, on a copy, leaves the mounts that the jail's processes are on as they are.
 */
static int pin_aside(const struct surgery *surgery, int place)
{
	struct covers *covers = &surgery->jail->covers;
	AUTO_FREE char *name = xformat("%u", covers->pin_count++);
	AUTO_CLOSE int spot =
		mkdirat(covers->pins, name, 0) < 0 ? -1 : open_beneath(covers->pins, name, O_PATH);
	AUTO_CLOSE int lid = surgery_mask(surgery, spot);
	AUTO_CLOSE int copy =
		lid < 0 ? -1 : mount_copy(place, "", MOUNT_READ_ONLY | MOUNT_RECURSIVE, -1);

	return mount_attach(copy, spot) < 0 ? -1 : mount_attach(lid, copy);
}

/*
 * The live grant that `place` belongs to, or NULL. It also drops the covers that the host has
 * undone.
 */
static struct graft *graft_holding(const struct jail *jail, int place)
{
	const uint64_t mount = mount_id(jail->proc_self, place);
	struct graft *graft;

	LIST_FOREACH(graft, &jail->covers.grafts, link) {
		bool holds = false;
		size_t kept = 0;

		for (size_t i = 0; i < graft->count; i++) {
			const struct piece piece = graft->pieces[i];

			holds = holds || (piece.kind == PIECE_GRANTED && piece.mount == mount);
			if (piece.kind != PIECE_COVER || piece_is_in_place(jail, &piece)) {
				graft->pieces[kept++] = piece;
			} else {
				close(piece.parent);
				free(piece.name);
			}
		}
		graft->count = kept;
		if (holds)
			return graft;
	}
	return NULL;
}

/* The coverer may have looked while a grant's own covers were still going up. */
static bool is_covered(int place, bool by_mask)
{
	struct statvfs mount;
	struct stat status;

	return fstatvfs(place, &mount) == 0 && mount.f_flag & ST_RDONLY &&
	       (!by_mask || (fstat(place, &status) == 0 && !(status.st_mode & 07777) &&
			     mount_is_root(place, "") > 0));
}

static int put_cover(const struct surgery *surgery, enum cover_kind kind, int dir, const char *path)
{
	const struct jail *jail = surgery->jail;
	const char *name = strrchr(path, '/') + 1;
	AUTO_CLOSE int place = open_beneath(dir, name, O_PATH | O_NOFOLLOW);

	if (place < 0 || kind == COVER_PIN)
		return place < 0 ? -1 : pin_aside(surgery, place);

	const bool masks = kind == COVER_WITH_MASK;
	if (is_covered(place, masks))
		return 0;

	/*
	 * In a grant, each mount must be a piece, so the coverer makes those within this one anew.
	 */
	struct graft *graft = graft_holding(jail, place);
	AUTO_CLOSE int cover = masks ? surgery_mask(surgery, place)
				     : mount_copy(place, "", graft ? 0 : MOUNT_RECURSIVE, -1);
	if (cover < 0 || mount_restrict(cover, MOUNT_ATTR_RDONLY) < 0 ||
	    (!masks && jail->access.hidden.count && covers_mark(jail, cover) < 0) ||
	    mount_attach(cover, place) < 0)
		return -1;
	if (graft)
		piece_add(graft, masks ? PIECE_COVER : PIECE_GRANTED,
			  fcntl(dir, F_DUPFD_CLOEXEC, 0), path, mount_id(jail->proc_self, cover));
	return 0;
}

int graft_cover(struct jail *jail, enum cover_kind kind, int dir, const char *path)
{
	struct surgery surgery = { jail, .root = -1 };
	const int result = surgery_enter(&surgery) < 0 ? -1 : put_cover(&surgery, kind, dir, path);

	surgery_leave(&surgery);
	/*
	 * The host has replaced it again, or its grant has ended. The coverer hears of what comes
	 * next.
	 */
	return result < 0 && errno != ENOENT && errno != ENOTDIR && errno != ESTALE ? -1 : 0;
}
