/* Allocation that ends the program when memory runs out. Not for the PAM module. */
#pragma once

#include <stddef.h>
#include <stdio.h>

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *xformat(const char *format, ...);

/* Appends to an allocated string, which may be NULL at first. */
__attribute__((format(printf, 2, 3))) void xappend(char **text, const char *format, ...);

/* Makes room for, and zeroes, element `count` of an array that only this function has grown. */
__attribute__((returns_nonnull)) void *xgrow(void *array, size_t count, size_t size);
