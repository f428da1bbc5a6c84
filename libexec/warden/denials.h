/* The jail's recent denials. A repeat is counted, and a flood is logged only in part. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/string_list.h"

/* `kind` and `reason` are static. Releases `details`, which may be NULL. */
void denial_note(const char *kind, const char *what, const char *reason, json_t *details);

/* Only for `why` and hints, where the denial has an event of its own. */
void denial_keep(const char *kind, const char *what, const char *reason);

/* Gives the newest denial an explanation from elsewhere. `setting` may be empty. */
void denial_explain(const char *explanation, const char *setting);

/* All that are kept, each with its explanation. */
json_t *denials_describe(void);

uint64_t denials_total(void);

/* A lookup has no port. Takes one from a command line, for the names denied since then. */
void denials_guess_ports(const struct strings *arguments, uint64_t since_us);

/*
 * A line on the newest denial since then, or NULL. It and the earlier ones since then are not told
 * again until they are repeated. Allocated.
 */
char *denials_hint(uint64_t since_us, bool of_network);

/* Logs what has only been counted so far. */
void denials_flush(void);

/* Whether `quiet` covers a host, with or without a port, as for a program's telemetry. */
bool denials_are_quiet(const char *host);

/* `amend` gets each explanation, and can add what has become of its "request". */
void denials_amend_by(void (*amend)(json_t *answer));
