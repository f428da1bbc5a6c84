#pragma once

#include "lib/error.h"

/*
 * Reads public keys from a file, from stdin for "-", or from `source` itself if that is a key.
 * Returns them as lines of authorized_keys, each checked by ssh-keygen. Allocated, or NULL.
 */
char *keys_read(const char *source, struct error *err);
