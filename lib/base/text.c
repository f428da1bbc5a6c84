#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "lib/base/alloc.h"

bool text_among(const char *text, const char *const *choices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(text, choices[i]))
			return true;
	return false;
}

char *text_field(const char *text, const char *name)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';

		const char *rest = text_after(line, name);
		if (rest && (*rest == ' ' || *rest == '\t')) {
			rest += strspn(rest, " \t");
			return xstrndup(rest, strcspn(rest, "\n"));
		}
	}
	return NULL;
}

bool text_number(const char *text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;

	const uint64_t value = strtoull(text, &end, 10);
	if (errno || (*end && !isspace((unsigned char)*end)))
		return false;
	*number = value;
	return true;
}
