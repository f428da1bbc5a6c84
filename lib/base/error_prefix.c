/* Apart from error.c, since the monitor and the PAM module have no use for it. */
#include <stdarg.h>
#include <stdio.h>

#include "lib/base/error.h"

void error_prefix(struct error *err, const char *format, ...)
{
	const struct error cause = *err;
	char context[ERROR_MAX];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(context, sizeof(context), format, arguments);
	va_end(arguments);
	error_set(err, 0, "%s: %s", context, cause.text);
}
