/* Making, setting aside and deleting an agent's files. */
#pragma once

#include "lib/store/account.h"

/* What goes along with an agent's workspace and keys. */
enum { WITH_CONFIG = 1 << 0, WITH_EARLIER = 1 << 1 /* all that was ever set aside */ };

/* Fails if anything is mounted at or within the path. What is mounted there is not the agent's. */
int agent_check_no_mounts(const char *path, struct error *err);

/* Deletes a directory that an agent has filled. */
int agent_delete_tree(const char *path, struct error *err);

/* Makes a workspace at `path` from /etc/skel. */
int agent_make_workspace(const struct account *account, const char *path, struct error *err);

/* Makes a new directory for what is set aside, on the workspaces' filesystem. Allocated. */
char *agent_make_aside(const char *name, struct error *err);

/* Moves the agent's data out of any account's reach, and says where to. */
int agent_set_aside(const char *name, unsigned with, struct error *err);

/* Deletes the agent's data for good. */
int agent_delete_data(const char *name, unsigned with, struct error *err);

int agent_delete_record(const char *name, struct error *err);

/* Deletes the account itself, if it exists, and our record of it. */
int agent_delete_account(const char *name, struct error *err);
