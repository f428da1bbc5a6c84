/* Messages on stderr. */
#pragma once

#include <stdio.h>

/* Writes "agentjail: TEXT" as one line on stderr. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);
