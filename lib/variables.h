/* The values of `env`, `pass_env` and `secret`. */
#pragma once

#include "lib/config.h"

#define SECRET_MAX ((size_t)64 * 1024)

/* Stores NAME=VALUE. */
int parse_env(const char *text, struct value *value, struct error *err);

/* Stores a name, which may have * in it. */
int parse_pass_env(const char *text, struct value *value, struct error *err);

/* Stores "NAME FILE". */
int parse_secret(const char *text, struct value *value, struct error *err);

/* The length of the variable's name at the start of any of those. */
size_t variable_name_length(const char *text);

const char *secret_file(const struct value *secret);

/* A root-only file's text without its last line end. Allocated. No error holds any of it. */
char *secret_file_read(const char *path, struct error *err);

/* NAME=CONTENT, likewise. */
char *secret_read(const struct value *secret, struct error *err);
