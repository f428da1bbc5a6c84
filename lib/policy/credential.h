/*
 * What a [credential NAME] defines, with what its `service` adds. Pure. Between programs it is a
 * JSON object, with "name" and a member for each key of the section.
 */
#pragma once

#include "lib/base/json.h"
#include "lib/policy/policy.h"

/* What `variable` is set to. */
#define CREDENTIAL_STAND_IN "agentjail-stand-in"

/* The definition, or NULL if it has a mistake. */
json_t *credential_resolve(const struct config *config, const char *name, struct error *err);

/* Those that the policy names, in its order. */
json_t *credentials_resolve(const struct config *config, const struct policy *policy);

/* Keeps each mistake with its section, and with those that name it. */
int config_check_credentials(struct config *config, struct error *err);

/* The same without what only root needs, which is where the values come from. */
json_t *credentials_public(const json_t *definitions);

/* Adds the entries of a list such as "host" in all of them, sorted and each once. */
void credentials_collect(const json_t *definitions, enum key_id id, struct strings *all);

bool credentials_run_commands(const json_t *definitions);
