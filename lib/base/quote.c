#include "lib/base/quote.h"

#include <ctype.h>
#include <string.h>

#include "lib/base/alloc.h"

char *text_quote(const char *text)
{
	char *quoted = xstrdup("'");

	for (const char *mark; (mark = strchr(text, '\'')); text = mark + 1)
		xappend(&quoted, "%.*s'\\''", (int)(mark - text), text);
	xappend(&quoted, "%s'", text);
	return quoted;
}

char *text_shell_word(const char *text)
{
	const char *c = text;

	while (isalnum((unsigned char)*c) || (*c && strchr("_-./:@%+,", *c)))
		c++;
	return c > text && !*c ? xstrdup(text) : text_quote(text);
}
