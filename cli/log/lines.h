/* Events as lines of text. A command and its exit share one. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Takes each command and exit, and all else that is `chosen`. Only what is chosen is printed. */
void lines_add(json_t *event, bool chosen);

/* Prints what has been held back for the exit of a command. Returns whether stdout still works. */
bool lines_flush(void);
