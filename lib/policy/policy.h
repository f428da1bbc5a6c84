/* What the configuration means for one account. Pure: it touches no file and no database. */
#pragma once

#include "lib/base/domain.h"
#include "lib/policy/config.h"
#include "lib/policy/keys.h"

#define POLICY_LIST_MAX 1024

/* The values in force for one key: exactly one, unless the key is a list. */
struct setting {
	const struct value **values;
	size_t count;
	const struct value *cleared; /* the entry that last emptied a list */
};

/* Points into the configuration that it was resolved from, and into itself: do not copy it. */
struct policy {
	struct setting settings[KEY_COUNT];
	struct value
		built_in[KEY_COUNT]; /* in no order: the keys that have none leave room for lists */
	bool of_tool;
	struct gift *gifts;   /* what policy_give() has added */
	uint64_t given_until; /* when the first of those ends, in seconds since 1970, or 0 */
};

int policy_resolve(const struct config *config, const char *account, const struct strings *groups,
		   struct policy *policy, struct error *err);

/* A tool has what its section and its profile say, and nothing of [defaults]. */
int policy_resolve_tool(const struct config *config, const struct policy *caller, const char *name,
			struct policy *policy, struct error *err);

/* What an account gets that only chooses this profile. */
int policy_resolve_profile(const struct config *config, const char *name, struct policy *policy,
			   struct error *err);

/* What [owners GROUP] says, with the built-in values. */
int policy_resolve_owners(const struct config *config, const char *group, struct policy *policy,
			  struct error *err);

/*
 * Adds a value to a list, or raises a limit to it, after all that the configuration says. `origin`
 * is copied, with its file.
 */
int policy_give(struct policy *policy, enum key_id id, const char *text,
		const struct origin *origin, struct error *err);

/* What the sections with that one's header say by themselves, without any built-in value. */
int policy_resolve_section(const struct config *config, const struct section *section,
			   struct policy *policy, struct error *err);

/* Fails if a section contradicts itself, whether or not any account uses it. */
int policy_check_section(const struct config *config, const struct section *section,
			 struct error *err);

void policy_free(struct policy *policy);

static inline const struct value *policy_value(const struct policy *policy, enum key_id id)
{
	return policy->settings[id].values[0];
}

static inline uint64_t policy_number(const struct policy *policy, enum key_id id)
{
	return policy_value(policy, id)->number;
}

/* Whether the configuration gives the key a value. */
static inline bool policy_sets(const struct policy *policy, enum key_id id)
{
	const struct setting *setting = &policy->settings[id];
	bool set = setting->cleared && keys[id].built_in;

	for (size_t i = 0; i < setting->count; i++)
		set = set || setting->values[i]->origin.file;
	return set;
}

static inline bool policy_is_root(const struct policy *policy)
{
	return policy_number(policy, KEY_USER) == USER_ROOT;
}

/* Whether anything in the jail can be its root: the agent itself, or its `sudo`. */
static inline bool policy_has_root(const struct policy *policy)
{
	return policy_number(policy, KEY_USER) != USER_SELF;
}

static inline bool policy_uses_gvisor(const struct policy *policy)
{
	return policy_number(policy, KEY_RUNTIME) == RUNTIME_GVISOR;
}

/* Whether the jail has inner namespaces: the agent's, or gVisor's. */
static inline bool policy_nests(const struct policy *policy)
{
	return policy_number(policy, KEY_NESTING) || policy_uses_gvisor(policy);
}

static inline enum domain policy_domain(const struct policy *policy)
{
	return policy_nests(policy)	 ? DOMAIN_NESTING
	       : policy_has_root(policy) ? DOMAIN_ROOT
					 : DOMAIN_PLAIN;
}

static inline bool policy_learns(const struct policy *policy)
{
	return policy_number(policy, KEY_MODE) == MODE_LEARN;
}

/* The path that `shell` or `notify` names, or NULL for none. */
static inline const char *policy_program(const struct policy *policy, enum key_id id)
{
	const char *text = policy_value(policy, id)->text;

	return text[0] == '/' ? text : NULL;
}

/* What `owner` or `owners_group` names, or NULL for none. */
static inline const char *policy_name(const struct policy *policy, enum key_id id)
{
	return policy_number(policy, id) ? policy_value(policy, id)->text : NULL;
}

/* The directory that `base` names, or NULL for the host's own system. */
static inline const char *policy_base(const struct policy *policy)
{
	const char *base = policy_value(policy, KEY_BASE)->text;

	return base[1] ? base : NULL;
}

/* The capabilities that the jail's root has, one bit each. */
uint64_t policy_capabilities(const struct policy *policy);

/* Whether `optional` lets the host lack this layer. */
bool policy_may_lack(const struct policy *policy, enum layer layer);

bool policy_waives(const struct policy *policy, enum lapse lapse);

/* The entries of `read` and `write`, each after those that contain it. Allocated. */
const struct value **policy_shares(const struct policy *policy, size_t *count);

static inline bool share_is_writable(const struct value *share)
{
	return share->key == &keys[KEY_WRITE];
}

#define AUTO_POLICY __attribute__((cleanup(policy_free)))
