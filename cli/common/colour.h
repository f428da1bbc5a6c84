/* Colour on stdout: on a terminal or under CLICOLOR_FORCE, and never under NO_COLOR. */
#pragma once

#include <stdbool.h>

enum tint { TINT_NONE, TINT_HEADING, TINT_GOOD, TINT_NOTABLE, TINT_BAD };

bool colour_is_wanted(void);

/* As printf(), in that tint. */
__attribute__((format(printf, 2, 3))) void print_tinted(enum tint tint, const char *format, ...);
