#include "lib/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/escape.h"

/* File names and configuration text end up here, and must not break the line or steer a tty. */
__attribute__((format(printf, 2, 0))) static void format_line(struct error *err, const char *format,
							      va_list arguments)
{
	(void)vsnprintf(err->text, sizeof(err->text), format, arguments);
	for (size_t at = 0, end = strlen(err->text); at < end;) {
		const size_t length = text_printable(err->text + at, end - at);

		if (!length)
			err->text[at++] = '?';
		at += length;
	}
}

static void append_cause(struct error *err, const char *cause)
{
	char *const last = err->text + sizeof(err->text) - 1, *end = strchr(err->text, '\0');

	end = stpncpy(end, ": ", (size_t)(last - end));
	stpncpy(end, cause, (size_t)(last - end));
	*last = '\0';
}

void error_set(struct error *err, int errnum, const char *format, ...)
{
	const int saved = errno;
	va_list arguments;

	va_start(arguments, format);
	format_line(err, format, arguments);
	va_end(arguments);
	if (errnum)
		append_cause(err, strerror(errnum));
	errno = saved;
}

void error_prefix(struct error *err, const char *format, ...)
{
	struct error whole;
	va_list arguments;

	va_start(arguments, format);
	format_line(&whole, format, arguments);
	va_end(arguments);
	append_cause(&whole, err->text);
	*err = whole;
}
