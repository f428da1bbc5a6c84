/* What belongs to an agent on the host, for the commands that add, remove and end things. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/error.h"

/* All allocated. */
char *agent_home(const char *name);
char *agent_keys_file(const char *name);
char *agent_workspace(const char *name);
char *agent_config_file(const char *name);

/* Masks, or unmasks, the systemd user manager of a uid, which would run outside any jail. */
int agent_mask_manager(uid_t uid, bool masked, struct error *err);
bool agent_manager_is_masked(uid_t uid);

/* Ends the jails with that id or of that account, or all for NULL. Returns how many. */
int agents_end_jails(const char *which, struct error *err);

/* Moves the workspace, keys and profile choice out of any account's reach, and says where to. */
int agent_set_aside(const char *name, struct error *err);

/* Deletes those for good, and with `earlier` also all that was ever set aside under that name. */
int agent_delete_data(const char *name, bool earlier, struct error *err);

/* Deletes the account itself, if it exists, and our record of it. */
int agent_delete_account(const char *name, struct error *err);
