/* The jail's recent denials. A repeat is counted, and a flood is logged only in part. */
#pragma once

#include "lib/base/json.h"

/* `kind` and `reason` are static. Releases `details`, which may be NULL. */
void denial_note(const char *kind, const char *what, const char *reason, json_t *details);

/* Only for `why`, where the denial has an event of its own. */
void denial_keep(const char *kind, const char *what, const char *reason);

/* All that are kept, each with its explanation. */
json_t *denials_describe(void);

uint64_t denials_total(void);

/* A line on the newest denial since then, or NULL. Allocated. */
char *denials_hint(uint64_t since_us);

/* Logs what has only been counted so far. */
void denials_flush(void);
