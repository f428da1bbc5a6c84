#pragma once

#include <linux/sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Gives every signal its default action and unblocks it, since exec keeps both. */
void signals_reset(void);

uint64_t clock_read_us(clockid_t clock);

/* Milliseconds and microseconds on the monotonic clock. */
uint64_t clock_ms(void);
uint64_t clock_us(void);

/* fork, with the flags of clone3. */
pid_t clone_with(struct clone_args *arguments);

/*
 * Closing a Unix socket, or reading one without taking its descriptors, closes those that were sent
 * to it. One with SO_LINGER then sleeps for as long as the agent likes. While this is on, a signal
 * ends each sleep.
 */
void interrupt_sleeps(bool on);

/* A signal handler that does nothing else. */
void interrupt(int number);

/* Also reaps every other child: an init cannot end while its PID namespace has a zombie. */
void process_await_init(pid_t init);
