/* Grants and ceilings as people write them. */
#pragma once

#include "lib/policy/grant.h"

/* Pure. Refuses what nothing can grant. Free the grant either way. */
int grant_parse(const char *text, struct grant *grant, struct error *err);

/* Stores an entry of `may_request` as "GRANT auto" or "GRANT ask". */
int parse_ceiling(const char *text, struct value *value, struct error *err);

/* The word before the colon, or NULL if no grant has that kind and key. */
const char *grant_kind_name(enum grant_kind kind, enum key_id id);

/* What follows the colon for a limit that can be granted. Allocated, or NULL if out of range. */
char *grant_format_amount(enum key_id id, uint64_t number);
