/* The one table of configuration keys. Parsing, `show`, `status` and the docs' test read it. */
#pragma once

#include "lib/policy/key_id.h"
#include "lib/policy/value.h"

extern const struct key keys[KEY_COUNT];

/* Finds a key in any letter case, or says what may have been meant. */
const struct key *key_find(const char *name, struct error *err);

int key_check_place(const struct key *key, enum section_kind kind, struct error *err);
