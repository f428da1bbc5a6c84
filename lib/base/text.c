#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

bool text_among(const char *text, const char *const *choices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(text, choices[i]))
			return true;
	return false;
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

char *text_lower(const char *text)
{
	char *name = xstrdup(text);

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return name;
}
