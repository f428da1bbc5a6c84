#pragma once

/* Applies Landlock, allowing all, and the seccomp program in a file. */
int filters_apply(const char *program);
