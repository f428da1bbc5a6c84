/* System calls by name, the shipped lists, and the calls that no list may hold. */
#pragma once

#include <stdbool.h>

#include "lib/error.h"

#define SYSCALL_MAX 1024

struct policy;
struct setting;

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

/* Adds the calls of the list `name` in the directory `dir`. */
int syscall_list_load(const char *dir, const char *name, struct syscall_set *set,
		      struct error *err);

/* Puts the calls that a setting names in the set, or takes them out. */
void syscall_set_mark(struct syscall_set *set, const struct setting *names, bool allowed);

/* The list that the policy names, with `allow_syscalls` and then `deny_syscalls` applied. */
int syscall_set_resolve(const struct policy *policy, const char *dir, struct syscall_set *set,
			struct error *err);
