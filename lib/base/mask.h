/* Finds credentials in text, and writes * over each of their bytes. Pure, and allocates nothing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A shorter secret would mask ordinary words. */
#define MASK_SECRET_LEAST 4

/*
 * The usual forms: private keys, the value of a variable, option, field or header that is named
 * like a secret, a URL's password, and tokens that are known by their start. The text may be
 * escaped as text_escape() does. A value ends ahead of $( or a backquote.
 */
void mask_forms(char *text, size_t length);

/* Each whole secret, and the start of one at the end of the text, which may have been cut there. */
void mask_secret(char *text, size_t length, const char *secret);

/* Whether a word is an option, such as --password, that has a secret in the next word. */
bool mask_follows(const char *word);
