/* An explanation as one line. It is apart, so that the command inside a jail links no policy. */
#pragma once

#include "lib/base/json.h"

/* One line: the explanation, and what would help. Allocated. */
char *why_line(const json_t *answer);
