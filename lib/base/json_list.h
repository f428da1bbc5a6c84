/* JSON arrays of strings. */
#pragma once

#include "lib/base/json.h"
#include "lib/base/string_list.h"

bool json_array_has_text(const json_t *array, const char *text);

/* Adds its strings to a list. */
void json_array_texts(const json_t *array, struct strings *list);
