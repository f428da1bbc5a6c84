#pragma once

#include <stdbool.h>

/* Whether the normalised path is dir or lies beneath it. */
bool path_within(const char *path, const char *dir);

/* Whether either lies within the other. */
bool paths_overlap(const char *a, const char *b);

/* Whether it lies in /proc, /sys or /dev. */
bool path_is_kernels(const char *path);

/* Cuts off the last component in place. False once "/" is all there is. */
bool path_up(char *path);
