/* What `mode = learn` has seen of an account: a file of JSON lines, each with one GRANT. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/string_list.h"

int learned_add(const char *account, const char *grant, struct error *err);

/* Adds them, sorted and once each. A line that a crash has cut short is passed over. */
int learned_read(const char *account, struct strings *grants, struct error *err);

int learned_forget(const char *account, struct error *err);
