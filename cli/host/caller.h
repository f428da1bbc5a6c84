/* Whom a command acts for: an admin, or an owner, for whom no other agents than hers exist. */
#pragma once

#include <jansson.h>

#include "lib/store/account.h"
#include "lib/store/registry.h"

/* Call it first. */
int caller_identify(struct error *err);

/* NULL for an admin. */
const struct account *caller_owner(void);

/* For the log. */
const char *caller_name(void);

bool caller_sees(const char *agent);

/* For a command that ends her ownership of that agent, and has yet to finish with it. */
void caller_keep_seeing(const char *agent);

/* An earlier agent of the same name was not hers. */
bool caller_sees_event(const json_t *event);

/* As registry_open() or registry_open_urgently(), with only the jails that the caller may see. */
int caller_open_registry(struct registry *registry, bool urgently, struct error *err);

/* An inotify instance that counts towards an owner's limit, and not root's. */
int caller_inotify(void);
