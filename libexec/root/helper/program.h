/* Runs a program that the admin has named. All that it has started ends with it. */
#pragma once

#include "libexec/root/helper/job.h"

struct program {
	const char *path;
	const char *domain; /* under SELinux */
	uid_t id;	    /* of its user and group */
	int seconds;
	int input, output;
};

/* Fails unless only root can change it, and it exits with 0 in time. Closes the plan's files. */
int program_run(const struct job *job, const struct program *program, struct error *err);
