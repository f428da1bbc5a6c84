#include "lib/base/guess.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define GUESS_MAX 64

static size_t edit_distance(const char *a, const char *b)
{
	const size_t columns = strlen(b);
	size_t row[GUESS_MAX + 1];

	for (size_t j = 0; j <= columns; j++)
		row[j] = j;
	for (size_t i = 0; a[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= columns; j++) {
			const bool same =
				tolower((unsigned char)a[i]) == tolower((unsigned char)b[j - 1]);
			const size_t replaced = diagonal + !same;

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[columns];
}

void guess_offer(struct guess *guess, const char *candidate)
{
	const size_t length = strlen(guess->word);

	if (length > GUESS_MAX || strlen(candidate) > GUESS_MAX)
		return;

	const size_t distance = edit_distance(guess->word, candidate);
	const bool related = distance <= MAX(2, length / 3) ||
			     (length >= 3 && strcasestr(candidate, guess->word)) ||
			     strcasestr(guess->word, candidate) == guess->word;

	if (related && (!guess->hint[0] || distance < guess->distance)) {
		guess->distance = distance;
		(void)snprintf(guess->hint, sizeof(guess->hint), "; did you mean %s?", candidate);
	}
}
