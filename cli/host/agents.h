/* What belongs to an agent on the host, for the commands that add, remove and end things. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/account.h"

/* All allocated. */
char *agent_home(const char *name);
char *agent_keys_file(const char *name);
char *agent_workspace(const char *name);
char *agent_config_file(const char *name);

/* Masks, or unmasks, the systemd user manager of a uid, which would run outside any jail. */
int agent_mask_manager(uid_t uid, bool masked, struct error *err);
bool agent_manager_is_masked(uid_t uid);

/* Reads the record of an agent that has not been removed. */
int agent_find(const char *name, struct account_record *record, struct error *err);

/* Whether the account is in /etc/passwd, rather than in a directory. */
bool agent_is_local(const char *name);

/* Adds the files of its cron and at jobs and of its lingering, which would run outside a jail. */
void agent_list_jobs(const struct account *account, struct strings *paths);

/* Deletes a directory that an agent has filled. */
int agent_delete_tree(const char *path, struct error *err);

/* Moves the workspace, keys and profile choice out of any account's reach, and says where to. */
int agent_set_aside(const char *name, struct error *err);

/* Deletes those for good, and with `earlier` also all that was ever set aside under that name. */
int agent_delete_data(const char *name, bool earlier, struct error *err);

int agent_delete_record(const char *name, struct error *err);

/* Deletes the account itself, if it exists, and our record of it. */
int agent_delete_account(const char *name, struct error *err);
