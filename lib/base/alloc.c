#include "lib/base/alloc.h"

#include <stdarg.h>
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
