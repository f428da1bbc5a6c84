/* Comparing the policy that a live jail has with the one that the configuration now gives. */
#pragma once

#include "lib/base/json.h"
#include "lib/policy/access.h"
#include "lib/store/account.h"

/*
 * The members of a jail's record that describe its policy. "fingerprint" has all of it, and a
 * reload renews that. "built" has what no reload can change.
 */
json_t *policy_marks(const struct config *config, const struct access *access,
		     const struct account *account);

/* The same for an agent by name. NULL if it would be refused. */
json_t *policy_marks_of(const struct config *config, const char *name, struct error *err);

/* Whether the jail of that record has yet to be reloaded, and can be. */
bool marks_need_reload(const json_t *record, const json_t *marks);

/* What that jail cannot take, as an array of short texts. With any, logins need a new jail. */
json_t *marks_conflicts(const json_t *record, const json_t *marks);

/* Whether the jail was built with one of the provisions below. */
bool record_has_provision(const json_t *record, const char *provision);

#define FOR_TOOL_RUNS "the first entry in tools"
#define FOR_WRITING "writing to "	   /* and a path */
#define FOR_CREDENTIAL "a credential for " /* and a host */
#define FOR_COMMANDS "the first command of a credential"
#define FOR_NOTIFY "the first notify"
#define FOR_LEARNING "mode = learn"
#define FOR_COVERED_NAMES "the first hide or read within a writable path"

/* Whether the jail has `nesting = yes`, and could keep in an inner namespace what it would lose. */
bool marks_end_jail(const json_t *record, const json_t *marks);

/* In a fingerprint: when the first given grant ends, in seconds since 1970. */
#define GIVEN_UNTIL "given_until"
