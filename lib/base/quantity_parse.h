/* Reading sizes, counts, shares and times as people write them. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

/* "2G", "2GB", "1.5 GiB": bytes, in powers of 1024. Only zero may go without a unit. */
int parse_size(const char *text, uint64_t *bytes, struct error *err);

/* A size, or a percentage of `whole`. */
int parse_size_of(const char *text, uint64_t whole, uint64_t *bytes, struct error *err);

/* A size, with or without "/s". */
int parse_rate(const char *text, uint64_t *bytes, struct error *err);

/* "150%": whole percent. */
int parse_percent(const char *text, uint64_t *percent, struct error *err);

int parse_count(const char *text, uint64_t *count, struct error *err);

/* "90s", "1h30m", "2 days": seconds. */
int parse_duration(const char *text, uint64_t *seconds, struct error *err);
