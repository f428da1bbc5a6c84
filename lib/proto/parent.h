/* For a program that only another of ours may start. */
#pragma once

#include <stdbool.h>

/* Whether this program was started that way, by root, and not by hand. */
bool helper_has_parent(void);
