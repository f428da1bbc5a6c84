/*
 * Passes messages between each jailsh and the init, and has each command logged on the way. Their
 * sockets never block us, and a message out of turn ends the channel or the jail.
 */
#pragma once

#include <stdint.h>

#include "libexec/warden/meter.h"

struct channels_setup {
	int init;
	int secrets;		  /* a file of those that a recording must mask */
	uint32_t uid;		  /* whom jailsh runs as */
	uint64_t command_wait_ms; /* before the first command */
	/* Takes in all that the kernel, the broker and the monitor have reported. */
	void (*catch_up)(void);
	/* Takes in only the monitor's notices. */
	void (*hear_monitor)(void);
	void (*prepare_for_command)(void);
	/* Only the init is left in the jail. */
	void (*note_empty)(void);
};

void channels_start(const struct channels_setup *setup);

/* Takes a new connection from jailsh, which for `sudo` runs in the jail. */
void channels_add(int socket, bool sudo);

/* In a tool's jail: the caller's socket stands for jailsh, and the jail ends with that channel. */
void channels_add_tool(int socket, int launch);

/*
 * Reads a file of the commands that sshd forces on everyone, which are refused. The next command
 * gets `news` on stderr, unless it is empty.
 */
void channels_note_login(int forced, const char *news);

/* Gives every running command a line on stderr. */
void channels_tell(const char *notice);

/* Logs each limit, and tells every running command of it once. */
void channels_report(limit_set hit);

/* When a channel was last used. A running command without a terminal is always in use. */
uint64_t channels_active_ms(void);

/* Ends every command as killed, after a notice unless that is NULL. Returns how many there were. */
unsigned channels_end(const char *notice);
