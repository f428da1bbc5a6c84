/* Finding an agent on the host, and where its files are. */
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

/* Reads the record of an agent that has not been removed. */
int agent_find(const char *name, struct account_record *record, struct error *err);

/* 1 if the account is in /etc/passwd, and 0 if it is in a directory or nowhere. */
int agent_is_local(const char *name, struct error *err);

/*
 * Whether an account of that name exists and is a person's, whatever our records say. In doubt,
 * yes.
 */
bool is_a_person(const char *name);
