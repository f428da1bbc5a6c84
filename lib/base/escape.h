/* Which characters are safe to show, and making the others so. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The length of the UTF-8 character at the start of bytes: 0 if there is none, -1 if it is cut off.
 */
int text_decode(const char *bytes, size_t length, uint32_t *code);

/* The length of the printable UTF-8 character at the start of bytes, or 0 if there is none. */
size_t text_printable(const char *bytes, size_t length);

bool text_is_printable(const char *text);

/*
 * Makes any bytes safe to log and to show, reversibly: a backslash is doubled, newline and tab
 * become \n and \t, and every other byte that is not part of a printable character becomes \xNN.
 */
char *text_escape(const char *bytes, size_t length);

/* The same, but a space and all that is not ASCII become \xNN too, so it reads as one word. */
char *text_escape_word(const char *text);
