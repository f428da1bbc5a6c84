#include "libexec/keeper/gaps.h"

#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

const struct gap_text gaps[GAPS] = {
	[GAP_SIZE] = { "size", "the state has more than 64M" },
	[GAP_COUNT] = { "count", "the state has more than 50,000 entries, 64 levels or 2,048 bytes "
				 "in a path" },
	[GAP_FULL] = { "full",
		       "the repository is over 1G, and takes only 1M of changes at a time" },
	[GAP_CLOSED] = { "closed", "it is another user's, and the account cannot read it" },
	[GAP_LINK] = { "link", "it is a link, and what it leads to is not kept" },
};

static int by_size(const void *left, const void *right)
{
	const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;

	return a->size == b->size ? strcmp(a->path, b->path) : a->size < b->size ? -1 : 1;
}

/* A database without its journal may be torn. */
static void leave_out(struct entries *entries, struct entry *entry, enum gap gap)
{
	entry->gap = gap;
	for (const char *const *suffix = journal_suffixes; *suffix; suffix++) {
		const size_t stem = strlen(entry->path) - MIN(strlen(entry->path), strlen(*suffix));
		AUTO_FREE char *path = xstrndup(entry->path, stem);
		struct entry *database = text_equal(entry->path + stem, *suffix)
						 ? entries_find(entries, path)
						 : NULL;

		if (database && S_ISREG(database->mode))
			database->gap = gap;
	}
}

void gaps_fit(struct entries *entries, uint64_t room, enum gap gap)
{
	AUTO_FREE struct entry **files = xcalloc(entries->count, sizeof(struct entry *));
	uint64_t total = 0;
	size_t count = 0;

	for (size_t i = 0; i < entries->count; i++) {
		struct entry *entry = &entries->item[i];

		if (S_ISREG(entry->mode) && entry_is_kept(entry) &&
		    (gap != GAP_FULL || git_oid_is_zero(&entry->id))) {
			files[count++] = entry;
			total += MIN(entry->size, room + 1);
		}
	}
	if (total <= room)
		return;
	qsort(files, count, sizeof(struct entry *), by_size);
	for (size_t i = 0; i < count; i++)
		if (files[i]->size <= room)
			room -= files[i]->size;
		else
			leave_out(entries, files[i], gap);
}

void gaps_describe(const struct entries *entries, struct error *text)
{
	const struct entry *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < entries->count; i++)
		if (entries->item[i].gap && count++ == 0)
			first = &entries->item[i];
	text->text[0] = '\0';
	if (count == 1)
		error_set(text, 0, "%.300s is not versioned: %s", first->path,
			  gaps[first->gap].reason);
	else if (first)
		error_set(text, 0, "%zu paths are not versioned, such as %.300s: %s", count,
			  first->path, gaps[first->gap].reason);
}
