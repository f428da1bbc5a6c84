/* `check --strict`: what is valid and yet unsafe. It goes by the text alone, on any machine. */
#pragma once

#include "cli/common/findings.h"
#include "lib/policy/config.h"

void review_strict(const struct config *config, bool on_host, struct findings *findings);

/* The pattern of a well-known secret or control socket that the path holds or lies in, or NULL. */
const char *known_secret(const char *path);
