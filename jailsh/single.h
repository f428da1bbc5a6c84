/* `syscalls = single`: one program, started without a shell, that can exec nothing further. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/string_list.h"

/* Random bits that execve must carry in arguments that it does not use. */
struct exec_ticket {
	uint32_t word[4];
};

/* Splits a command at blanks, by the shell's rules of quoting. Fails on all other shell syntax. */
int single_split(const char *command, struct strings *words, struct error *err);

/*
 * Draws a ticket, and loads a filter that refuses execve without it. The ticket is nowhere but in
 * this process's memory and registers, which the exec that uses it destroys.
 */
int single_restrict(struct exec_ticket *ticket);

/* Returns only on failure. */
void single_exec(const struct exec_ticket *ticket, const char *program, char *const argv[],
		 char *const environment[]);
