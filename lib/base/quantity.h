/* Showing sizes, counts, shares and times as people write them. */
#pragma once

#include <stdint.h>

#define UNLIMITED UINT64_MAX

#define KIB ((uint64_t)1024)
#define MIB (KIB * 1024)
#define GIB (MIB * 1024)

/* These return allocated text that the parsers accept. Sizes are rounded to one decimal. */
char *format_size(uint64_t bytes);
char *format_rate(uint64_t bytes);
char *format_percent(uint64_t percent);
char *format_count(uint64_t count);
char *format_duration(uint64_t seconds);
