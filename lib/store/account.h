/* An agent's account: what the system's databases say, and what `agentjail add` recorded. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/policy/policy.h"

struct account {
	char *name;
	char *home;
	char *shell;
	uid_t uid;
	gid_t gid;
	gid_t *gids;	       /* all of its groups, the primary one too */
	struct strings groups; /* their names, in the same order */
	bool is_agent;
	int groups_doubt; /* an errno that hints at groups which the C library has left out */
};

struct account_record {
	uid_t uid;
	uid_t base; /* the first of its subordinate host ids */
	bool removed;
	bool disabled;
	uid_t added_by; /* the owner who has added it, or 0 for an admin */
	char added[32]; /* when, as the log writes it. Empty in an old record */
};

/* Fails for a name that is not safe in a path, a unit name and a passwd line. */
int account_check_name(const char *name, struct error *err);

int account_lookup(const char *name, struct account *account, struct error *err);

/* The same, and fails unless it is in the agents' group. */
int account_lookup_agent(const char *name, struct account *account, struct error *err);

/* Fails unless the account is set up so that it can be jailed, and may log in. Reads its record. */
int account_check(const struct account *account, struct account_record *record, struct error *err);

/* Adds the names of all recorded accounts and listed members of the agents' group, sorted. */
int account_list_agents(struct strings *names, struct error *err);

void account_free(struct account *account);

/* Returns 1, or 0 if there is no record. */
int account_record_read(const char *name, struct account_record *record, struct error *err);
int account_record_write(const char *name, const struct account_record *record, struct error *err);

#define AUTO_ACCOUNT __attribute__((cleanup(account_free)))
