/* A GRANT, and whether the admin's ceilings let it be asked for. */
#pragma once

#include "lib/policy/key_id.h"
#include "lib/policy/net_rule.h"
#include "lib/policy/value.h"

enum grant_kind { GRANT_READ, GRANT_WRITE, GRANT_NET, GRANT_SYSCALL, GRANT_LIMIT };

struct grant {
	enum grant_kind kind;
	enum key_id limit;
	char *text;		/* in its one normal form */
	const char *subject;	/* what follows the colon there */
	uint64_t number;	/* the limit's, or the system call's */
	struct net_rules rules; /* a preset has none until grant_expand() */
};

void grant_free(struct grant *grant);

static inline bool grant_is_path(const struct grant *grant)
{
	return grant->kind == GRANT_READ || grant->kind == GRANT_WRITE;
}

/* Whether `wide` gives all that `narrow` does. */
bool grant_covers(const struct grant *wide, const struct grant *narrow);

struct ceiling {
	struct grant grant;
	bool asks;
	const struct value *value;
};

struct ceilings {
	struct ceiling *item;
	size_t count;
};

void ceilings_free(struct ceilings *ceilings);

/*
 * A ceiling that covers the grant, or NULL. Sets *asks unless one says auto, and the grant touches
 * no part of that one for which another says ask.
 */
const struct ceiling *ceilings_judge(const struct ceilings *ceilings, const struct grant *grant,
				     bool *asks);

bool ceilings_have(const struct ceilings *ceilings, enum grant_kind kind);

#define AUTO_GRANT __attribute__((cleanup(grant_free)))
#define AUTO_CEILINGS __attribute__((cleanup(ceilings_free)))
