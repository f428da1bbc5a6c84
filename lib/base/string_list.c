#include "lib/base/string_list.h"

#include <stdlib.h>
#include <string.h>

#include "lib/base/alloc.h"

void strings_take(struct strings *list, char *text)
{
	list->item = xgrow(list->item, list->count + 1, sizeof(*list->item));
	list->item[list->count++] = text;
}

void strings_add(struct strings *list, const char *text)
{
	strings_take(list, xstrdup(text));
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	size_t kept = 1;

	if (list->count == 0)
		return;
	qsort(list->item, list->count, sizeof(*list->item), by_text);
	for (size_t i = 1; i < list->count; i++) {
		if (strcmp(list->item[i], list->item[kept - 1]) == 0)
			free(list->item[i]);
		else
			list->item[kept++] = list->item[i];
	}
	list->item[kept] = NULL;
	list->count = kept;
}

void strings_free(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->item[i]);
	free(list->item);
	*list = (struct strings){ 0 };
}

void text_split(const char *text, const char *separators, struct strings *pieces)
{
	while (*(text += strspn(text, separators))) {
		const size_t length = strcspn(text, separators);

		strings_take(pieces, xstrndup(text, length));
		text += length;
	}
}

void text_words(const char *text, struct strings *words)
{
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(text, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		*strchrnul(lines.item[i], '#') = '\0';
		text_split(lines.item[i], " \t\r", words);
	}
}
