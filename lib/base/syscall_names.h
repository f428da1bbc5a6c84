/* System calls by name, and the calls that no list may hold. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

#define SYSCALL_MAX 1024

/* Indexed by this architecture's numbers. */
struct syscall_set {
	bool has[SYSCALL_MAX];
};

/* Ends with NULL. */
extern const char *const forbidden_syscalls[];

/* The call's number here, or a negative number if this architecture has no such call. */
int syscall_number(const char *name);

/* Allocated, or NULL for a number that we do not know. */
char *syscall_name(int number);

/* Fails unless some architecture has a call of that name. */
int syscall_check_name(const char *name, struct error *err);

bool syscall_is_forbidden(const char *name);
