/* What belongs to an agent on the host, for the commands that add, remove and end things. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/store/account.h"

/* All allocated. */
char *agent_home(const char *name);
char *agent_keys_file(const char *name);
char *agent_workspace(const char *name);
char *agent_history(const char *name);
char *agent_config_file(const char *name);

/* Masks, or unmasks, the systemd user manager of a uid, which would run outside any jail. */
int agent_mask_manager(uid_t uid, bool masked, struct error *err);
bool agent_manager_is_masked(uid_t uid);

/* Reads the record of an agent that has not been removed. */
int agent_find(const char *name, struct account_record *record, struct error *err);

/* 1 if the account is in /etc/passwd, and 0 if it is in a directory or nowhere. */
int agent_is_local(const char *name, struct error *err);

/* The text of the drop-in that `add --profile` writes. Allocated. */
char *profile_choice(const char *name, const char *profile);

/* The same for an agent that an owner adds. */
char *owner_choice(const char *name, const char *owner, const char *group);

/* Whether the agent's drop-in is there, and is still as `add --profile` wrote it. */
bool agent_config_is_a_profile(const char *name);

/* The same for either of the two. */
bool agent_config_is_ours(const char *name);

/* Fails if anything is mounted at or within the path. What is mounted there is not the agent's. */
int agent_check_no_mounts(const char *path, struct error *err);

/* Adds the files of its cron and at jobs and of its lingering, which would run outside a jail. */
int agent_list_jobs(const struct account *account, struct strings *paths, struct error *err);

/* Deletes a directory that an agent has filled. */
int agent_delete_tree(const char *path, struct error *err);

/* What goes along with an agent's workspace and keys. */
enum { WITH_CONFIG = 1 << 0, WITH_EARLIER = 1 << 1 /* all that was ever set aside */ };

/* Moves them out of any account's reach, and says where to. */
int agent_set_aside(const char *name, unsigned with, struct error *err);

/* Deletes them for good. */
int agent_delete_data(const char *name, unsigned with, struct error *err);

/*
 * Whether an account of that name exists and is a person's, whatever our records say. In doubt,
 * yes.
 */
bool is_a_person(const char *name);

int agent_delete_record(const char *name, struct error *err);

/* Deletes the account itself, if it exists, and our record of it. */
int agent_delete_account(const char *name, struct error *err);

/* Makes a workspace at `path` from /etc/skel. */
int agent_make_workspace(const struct account *account, const char *path, struct error *err);

/* Makes a new directory for what is set aside, on the workspaces' filesystem. Allocated. */
char *agent_make_aside(const char *name, struct error *err);
