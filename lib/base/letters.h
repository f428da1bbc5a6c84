/* The case of ASCII letters. */
#pragma once

/* With ASCII letters in lower case. Allocated. */
char *text_lower(const char *text);
