/* A seccomp listener: the system calls that a jail's filter holds until someone answers them. */
#pragma once

#include <linux/seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Takes a call that waits, without blocking. */
bool listener_receive(int listener, struct seccomp_notif *call);

/* Ends a call with that errno, or with success for 0. Or lets the kernel make it. */
void listener_answer(int listener, uint64_t id, int error);
int listener_continue(int listener, uint64_t id);

/* Reads the caller's memory, as far as that is mapped. */
ssize_t listener_read(const struct seccomp_notif *call, uint64_t address, void *buffer,
		      size_t size);

/* If not, the caller has died, and what was read may be of a process that got its pid. */
bool listener_still_waits(int listener, const struct seccomp_notif *call);

/* Whether the caller's program is on the mount with that id. */
bool listener_runs_from(const struct seccomp_notif *call, uint64_t mount);
