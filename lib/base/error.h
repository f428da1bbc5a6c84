/*
 * An error is one line that gathers context on its way up and is shown once. A function that takes
 * a struct error returns -1 and fills it in, or returns 0 or more and leaves it alone. Helpers that
 * take none return -1 and set errno.
 */
#pragma once

#include <errno.h>
#include <stdio.h>

#define ERROR_MAX 768

struct error {
	char text[ERROR_MAX];
};

/* Sets the text, followed by the description of errnum unless that is 0. Keeps errno. */
__attribute__((format(printf, 3, 4))) void error_set(struct error *err, int errnum,
						     const char *format, ...);

/* Puts "CONTEXT: " in front of the text. */
__attribute__((format(printf, 2, 3))) void error_prefix(struct error *err, const char *format, ...);

static inline int failure(void)
{
	return -1;
}

#define fail(err, ...) (error_set(err, 0, __VA_ARGS__), failure())
#define fail_errno(err, ...) (error_set(err, errno, __VA_ARGS__), failure())
#define fail_within(err, ...) (error_prefix(err, __VA_ARGS__), failure())
