#pragma once

#include <stddef.h>

/* Finds the likeliest meaning of a mistyped word. Start with { .word = ... } and offer each. */
struct guess {
	const char *word;
	char hint[96]; /* "; did you mean X?", or empty while nothing is close */
	size_t distance;
};

void guess_offer(struct guess *guess, const char *candidate);
