/*
 * Keeps this process's configured secrets, and the usual forms of others, out of what it records.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/json.h"
#include "lib/base/string_list.h"

/* From now on, masks this value and each of its lines, also as they read when escaped. */
void conceal_secret(const char *value);

/* All that has been added, to be passed to another process. */
const struct strings *concealed(void);

/* In place. */
void conceal_text(char *text, size_t length);

/* Masks the agent's and the admin's text in an event, marks it if there was any, and returns it. */
json_t *conceal_fields(json_t *event);
