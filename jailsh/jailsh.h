/*
 * jailsh is two programs. As the login shell it runs in the vestibule without any privilege, and
 * asks for its command to be run. As the jail's init it confines itself once and then starts every
 * command, which inherits all of the confinement.
 */
#pragma once

#include <linux/filter.h>

#include "lib/base/string_list.h"
#include "lib/proto/init.h"

/* Like sshd's, for a session that could not be set up. */
#define EXIT_REFUSED 254

/* What the init holds once it is confined. */
struct confinement {
	struct plan plan;
	struct sock_fprog guard;
	struct sock_fprog filter;
	struct sock_fprog modes; /* may be empty */
	struct strings variables;
	int root;
	int landlock;
	int label;
	int deputy; /* socket to the monitor */
	int warden; /* socket for the channels */
};
