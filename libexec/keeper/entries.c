#include "libexec/keeper/entries.h"

#include <stdlib.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/path.h"
#include "lib/base/text.h"

struct entry *entries_add(struct entries *entries, char *path, uint32_t mode)
{
	entries->item = xgrow(entries->item, entries->count, sizeof(*entries->item));
	entries->item[entries->count].path = path;
	entries->item[entries->count].mode = mode;
	return &entries->item[entries->count++];
}

/* The end of a name, and then a slash, come before every other byte. */
static int compare(const void *left, const void *right)
{
	const unsigned char *a = (const unsigned char *)((const struct entry *)left)->path;
	const unsigned char *b = (const unsigned char *)((const struct entry *)right)->path;

	for (; *a && *a == *b; a++)
		b++;
	return (*a == '/' ? 1 : *a ? *a + 1 : 0) - (*b == '/' ? 1 : *b ? *b + 1 : 0);
}

void entries_sort(struct entries *entries)
{
	if (entries->count)
		qsort(entries->item, entries->count, sizeof(*entries->item), compare);
}

struct entry *entries_find(const struct entries *entries, const char *path)
{
	const struct entry key = { .path = (char *)path };

	return entries->count ? bsearch(&key, entries->item, entries->count, sizeof(key), compare)
			      : NULL;
}

void entries_free(struct entries *entries)
{
	for (size_t i = 0; i < entries->count; i++) {
		free(entries->item[i].path);
		free(entries->item[i].content);
	}
	free(entries->item);
	*entries = (struct entries){ 0 };
}

bool scope_holds(const struct strings *scope, const char *path)
{
	for (size_t i = 0; i < scope->count; i++)
		if (text_equal(scope->item[i], ".") || path_within(path, scope->item[i]))
			return true;
	return false;
}

const char *const journal_suffixes[] = { "-journal", "-wal", NULL };
