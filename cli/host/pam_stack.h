/* Our lines in /etc/pam.d: one marked block, ahead of every other rule of the file. */
#pragma once

#include <stdbool.h>

#include "cli/host/changes.h"

/* The stack without our block, and then with `block` unless that is NULL. Allocated, or NULL. */
char *pam_stack_edit(const char *stack, const char *block, struct error *err);

/* Puts our lines in sshd's stack, in the schedulers' and in our own service; or takes them out. */
int pam_stacks_change(struct changes *changes, bool present, struct error *err);

/* Fails for the first file that pam_stacks_change() would have to mend. */
int pam_stacks_check(struct error *err);
