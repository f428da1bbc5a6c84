#include "lib/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *memory)
{
	if (!memory) {
		(void)fputs("agentjail: out of memory\n", stderr);
		_exit(1);
	}
	return memory;
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format,
							       va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xformat(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = format_list(format, arguments);
	va_end(arguments);
	return text;
}

void xappend(char **text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *tail = format_list(format, arguments);
	va_end(arguments);

	const size_t used = *text ? strlen(*text) : 0, added = strlen(tail) + 1;
	*text = checked(realloc(*text, used + added));
	memcpy(*text + used, tail, added);
	free(tail);
}

void *xgrow(void *array, size_t count, size_t size)
{
	/* The capacity doubles at each power of two, so it need not be stored. */
	if ((count & (count - 1)) == 0)
		array = checked(reallocarray(array, count ? count * 2 : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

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
