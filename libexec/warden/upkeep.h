/* Chooses the moments at which the jail is brought up with the host, and its state is stored. */
#pragma once

/* `host_changes` is an epoll descriptor, or -1 for a jail that needs none of this. */
void upkeep_start(int host_changes);

/* Call this before each command, which is to find the host as it is now. */
void upkeep_before_command(void);

/* No process is left that could work before the next command. */
void upkeep_note_empty(void);

/* Call this when the policy has changed. */
void upkeep_follow(void);
