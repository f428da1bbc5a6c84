/* Logs the programs that the jail starts, without making them wait for the log. */
#pragma once

#include <jansson.h>

#include "lib/proto/notice.h"

void programs_note(const struct program_notice *notice);

/* Logs some of those that wait. */
void programs_catch_up(void);

/* At the jail's end: logs some more, and counts the rest. */
void programs_finish(void);

/* Under `watch`, the kernel reports them. A notice then only tells which command one comes from. */
void programs_leave_to_kernel(void);

/* The fields "arguments", "count" and "channel". Whatever follows the last argument is left out. */
json_t *programs_describe(uint32_t pid, const char *arguments, size_t length, uint32_t count);
