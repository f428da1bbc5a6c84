/* Reading the host's PAM configuration as libpam does. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

#define PAM_DIR "/etc/pam.d"
#define PAM_BLOCK_BEGIN "# BEGIN agentjail"
#define PAM_BLOCK_END "# END agentjail"

/* All allocated. For "@include FILE", the type is "@" and the control is "include". */
struct pam_rule {
	char *type;    /* in lower case, without a leading "-" */
	char *control; /* with its brackets */
	char *module;  /* or the file that is included */
	char *arguments;
	bool quiet; /* it had the "-" */
};

struct pam_rules {
	struct pam_rule *item;
	size_t count;
};

/* Pure. Adds the rules of one file's text, but for those in our own block. */
void pam_rules_parse(const char *text, struct pam_rules *rules);

/*
 * Adds the rules of one type that a service or an included file has, with each include replaced by
 * what it stands for. A substack stays one rule, as it does for a jump.
 */
int pam_rules_load(const char *service, const char *type, struct pam_rules *rules,
		   struct error *err);

/* The same, but as libpam does, takes the rules of "other" if the service has none. */
int pam_rules_in_force(const char *service, const char *type, struct pam_rules *rules,
		       struct error *err);

/* "pam_unix" for /usr/lib/security/pam_unix.so. Allocated. */
char *pam_rule_name(const struct pam_rule *rule);

void pam_rules_free(struct pam_rules *rules);

#define AUTO_PAM_RULES __attribute__((cleanup(pam_rules_free)))
