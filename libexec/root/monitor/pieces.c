#include "libexec/root/monitor/pieces.h"

#include <unistd.h>

#include "lib/base/alloc.h"
#include "libexec/root/monitor/disks.h"
#include "libexec/root/monitor/jail.h"

static LIST_HEAD(, pieces) all;

struct pieces *pieces_new(void)
{
	struct pieces *pieces = xcalloc(1, sizeof(*pieces));

	LIST_INSERT_HEAD(&all, pieces, link);
	return pieces;
}

void pieces_free(struct pieces *pieces)
{
	while (pieces->count)
		close(pieces->item[--pieces->count].parent);
	disks_forget(pieces);
	LIST_REMOVE(pieces, link);
	free(pieces->item);
	free(pieces);
}

void pieces_add(struct pieces *pieces, const struct piece *piece)
{
	pieces->item = xgrow(pieces->item, pieces->count, sizeof(*piece));
	pieces->item[pieces->count++] = *piece;
}

/* Also forgets the covers that the host has removed. */
struct pieces *pieces_holding(int place)
{
	const struct jail_mounts mounts = jail_mounts();
	const uint64_t mount = LIST_EMPTY(&all) ? 0 : jail_mounts_id(&mounts, place);
	struct pieces *each;

	LIST_FOREACH(each, &all, link) {
		bool holds = false;
		size_t kept = 0;

		for (const struct piece *piece = each->item; piece < each->item + each->count;
		     piece++) {
			holds = holds || (piece->kind == PIECE_GRANTED && piece->mount == mount);
			if (piece->kind != PIECE_COVER ||
			    jail_mounts_holds(&mounts, piece->parent, piece->name, piece->mount))
				each->item[kept++] = *piece;
			else
				close(piece->parent);
		}
		each->count = kept;
		if (holds)
			break;
	}
	return each;
}
