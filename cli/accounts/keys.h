/* Public keys, as lines of authorized_keys. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

#define KEYS_MAX 256

/* All allocated. */
struct public_key {
	char *type;
	char *base64;
	char *options;
	char *comment;
	char *fingerprint;
	uint64_t bits;
};

/* Has ssh-keygen check one line, and takes it apart. */
int key_read_line(const char *line, struct public_key *key, struct error *err);
void public_key_free(struct public_key *key);

/* Whether a line is neither blank nor a comment. */
bool key_line_counts(const char *line);

/*
 * Reads public keys from a file, from stdin for "-", or from `source` itself if that is a key.
 * Returns them as lines of authorized_keys, each checked by ssh-keygen, and no line for "none".
 * Allocated, or NULL.
 */
char *keys_read(const char *source, struct error *err);

/* Fails for the first of those lines whose key sshd would not take, by its type or its length. */
int keys_check_accepted(const char *lines, const char *account, struct error *err);

#define AUTO_PUBLIC_KEY __attribute__((cleanup(public_key_free)))

/* Whether a word is, or leads to, a key. If not, it can be a fingerprint or a comment. */
bool keys_are_in(const char *source);

/* The first step of keys_read(), which needs no root. Allocated, or NULL. */
char *keys_read_source(const char *source, struct error *err);
