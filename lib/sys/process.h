#pragma once

#include <linux/filter.h>
#include <linux/sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Adds a seccomp filter to this thread. */
int load_filter(const struct sock_fprog *filter);

/* Has this thread's access to files checked against these ids. */
bool set_file_ids(uid_t uid, gid_t gid);

/* Gives every signal its default action and unblocks it, since exec keeps both. */
void signals_reset(void);
void signals_unblock(void);

/* What a shell makes of a status from wait(). */
int shell_status(int status);

/* Milliseconds and microseconds on the monotonic clock. */
uint64_t clock_ms(void);
uint64_t clock_us(void);

/* fork, with the flags of clone3. */
pid_t clone_with(struct clone_args *arguments);
