/* Lists of strings. */
#pragma once

#include <stddef.h>

/* A list of strings that it owns. Once it has one, item[count] is NULL, as in an argv. */
struct strings {
	char **item;
	size_t count;
};

/* Takes ownership of text. */
void strings_take(struct strings *list, char *text);
void strings_add(struct strings *list, const char *text);

/* Sorts the list and takes out repeats. */
void strings_sort(struct strings *list);
void strings_free(struct strings *list);

#define AUTO_STRINGS __attribute__((cleanup(strings_free)))

/* Adds the pieces of text between any of the separators, leaving out empty ones. */
void text_split(const char *text, const char *separators, struct strings *pieces);

/* Adds the words of a data file, in which "#" starts a comment. */
void text_words(const char *text, struct strings *words);
