/* The values of the keys about owners. */
#pragma once

#include "lib/policy/value.h"

/* A person's or a group's name, which must be safe in sudoers and in the name of a unit. */
int owner_check_name(const char *name, struct error *err);

/* The number of each is 0 for "none". The first stores a name or "%group". */
int parse_owner(const char *text, struct value *value, struct error *err);
int parse_owners_group(const char *text, struct value *value, struct error *err);

int parse_may_give(const char *text, struct value *value, struct error *err);
