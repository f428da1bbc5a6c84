/* The values of `env`, `pass_env` and `secret`. */
#pragma once

#include "lib/policy/value.h"

/* Stores NAME=VALUE. */
int parse_env(const char *text, struct value *value, struct error *err);

/* Stores a name, which may have * in it. */
int parse_pass_env(const char *text, struct value *value, struct error *err);

/* Stores "NAME FILE". */
int parse_secret(const char *text, struct value *value, struct error *err);

/* The length of the variable's name at the start of any of those. */
size_t variable_name_length(const char *text);

const char *secret_file(const struct value *secret);
