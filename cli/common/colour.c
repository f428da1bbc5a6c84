#include "cli/common/colour.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/text.h"

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && value[0];
}

bool colour_is_wanted(void)
{
	const char *terminal = getenv("TERM");

	return !is_set("NO_COLOR") &&
	       (is_set("CLICOLOR_FORCE") ||
		(terminal && !text_equal(terminal, "dumb") && isatty(STDOUT_FILENO)));
}

void print_tinted(enum tint tint, const char *format, ...)
{
	static const char *const codes[] = { "", "\033[1m", "\033[32m", "\033[33m", "\033[1;31m" };
	const bool tinted = tint != TINT_NONE && colour_is_wanted();
	va_list arguments;

	(void)fputs(tinted ? codes[tint] : "", stdout);
	va_start(arguments, format);
	(void)vprintf(format, arguments);
	va_end(arguments);
	(void)fputs(tinted ? "\033[0m" : "", stdout);
}
