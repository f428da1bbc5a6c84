/*
 * The command's stdin, stdout and stderr. sshd's pipes go in as they are. All else is relayed, so
 * that no terminal, file, directory or socket of the host is ever open inside the jail.
 */
#pragma once

#include <termios.h>

#include "lib/base/error.h"
#include "lib/sys/relay.h"

struct streams {
	bool direct;	/* for sudo: the command gets our own descriptors, but for a terminal's */
	bool tapped[3]; /* it must pass through its flow */
	int inside[3];	/* for the command */
	struct flow flows[3];
	int master; /* of the jail's pty, or -1 */
	struct termios modes;
};

bool streams_want_terminal(void);

/* Takes over `master`, which is -1 without a terminal. */
int streams_open(struct streams *streams, int master, struct error *err);

/* Lets go of what the command now has, so that each side sees the other close. */
void streams_release(struct streams *streams);

void streams_resize(const struct streams *streams);

/* Hangs up the jail's terminal. */
void streams_hang_up(struct streams *streams);

/* Passes on the last output, and puts our own terminal back as it was. */
void streams_finish(struct streams *streams);
