#pragma once

#include <linux/filter.h>
#include <stdint.h>

/* Adds a seccomp filter to this thread. */
int load_filter(const struct sock_fprog *filter);

/* Gives every signal its default action and unblocks it, since exec keeps both. */
void signals_reset(void);

/* Milliseconds on the monotonic clock. */
uint64_t clock_ms(void);
