/* The values of `credentials`, and of the keys in a [credential NAME]. */
#pragma once

#include "lib/policy/value.h"

extern const struct value_type credential_type, service_type, credential_host_type, header_type;
extern const struct value_type basic_user_type, source_type, variable_type;

/* Stores "METHOD PATTERN", and " ask" if it does. */
extern const struct value_type http_rule_type;

/* Stores "REPOSITORY refs/PATTERN", and then " delete" and " ask" if it has them. */
extern const struct value_type push_rule_type;

/* The characters of a method, or of a header's name. */
#define HTTP_TOKEN "!#$%&'*+-.^_`|~0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Whether it is a ref's full name, as git would make one. With `wild`, it may have a *. */
bool ref_is_valid(const char *name, bool wild);

/* A shorter value could not be masked in answers. */
#define VALUE_LEAST 8
#define VALUE_MOST 8192

/*
 * The value in what a `file` holds or a `command` prints. With `seconds`, a second line may say for
 * how long it is good. No error repeats any of the text. Allocated.
 */
char *credential_value_parse(const char *text, uint64_t *seconds, struct error *err);
