#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

static inline bool text_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* What follows prefix in text, or NULL if text does not start with it. */
static inline const char *text_after(const char *text, const char *prefix)
{
	const size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_among(const char *text, const char *const *choices, size_t count);

/* Copies text and zeroes the rest of the buffer. False if it had to be cut. */
static inline bool text_copy(char *buffer, size_t size, const char *text)
{
	const size_t length = MIN(strlen(text), size - 1);

	memset(mempcpy(buffer, text, length), 0, size - length);
	return text[length] == '\0';
}

/* The rest of the first line that starts with name and a space, or NULL. Allocated. */
char *text_field(const char *text, const char *name);

/* Reads a decimal number that ends at white space or at the end of text. */
bool text_number(const char *text, uint64_t *number);
