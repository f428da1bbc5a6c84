#include "lib/base/report.h"

#include <stdarg.h>
#include <string.h>

#include "lib/base/error.h"
#include "lib/base/mask.h"

void report(const char *format, ...)
{
	char text[ERROR_MAX];
	struct error line;
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	error_set(&line, 0, "%s", text);
	mask_forms(line.text, strlen(line.text));
	(void)fprintf(stderr, "agentjail: %s\n", line.text);
}
