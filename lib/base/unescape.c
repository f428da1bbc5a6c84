#include "lib/base/unescape.h"

#include <ctype.h>
#include <stdlib.h>

void text_unescape(char *text)
{
	char *to = text;

	for (const char *at = text; *at; at++) {
		if (at[0] != '\\' || !at[1]) {
			*to++ = *at;
		} else if (*++at == 'x' && isxdigit((unsigned char)at[1]) &&
			   isxdigit((unsigned char)at[2])) {
			*to++ = (char)strtoul((const char[]){ at[1], at[2], '\0' }, NULL, 16);
			at += 2;
		} else {
			*to++ = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
		}
	}
	*to = '\0';
}
