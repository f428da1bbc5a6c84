#include "lib/base/letters.h"

#include <ctype.h>

#include "lib/base/alloc.h"

char *text_lower(const char *text)
{
	char *name = xstrdup(text);

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return name;
}
