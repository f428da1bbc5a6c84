#include "lib/base/error.h"

#include <stdarg.h>
#include <string.h>

#include "lib/base/escape.h"

/* File names and configuration text end up here, and must not break the line or steer a tty. */
void error_set(struct error *err, int errnum, const char *format, ...)
{
	const int saved = errno;
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(err->text, sizeof(err->text), format, arguments);
	va_end(arguments);

	const size_t end = strlen(err->text);
	for (size_t at = 0; at < end;) {
		const size_t length = text_printable(err->text + at, end - at);

		if (!length)
			err->text[at++] = '?';
		at += length;
	}
	if (errnum)
		(void)snprintf(err->text + end, sizeof(err->text) - end, ": %s", strerror(errnum));
	errno = saved;
}
