/* The event loop of a monitor or a warden. Where it cannot do as asked, it ends with "error". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct wakeup;
typedef void wakeup_function(void *context);

enum {
	LOOP_SIGNAL = 1 << 0, /* the source is a signal's number */
	LOOP_EDGE = 1 << 1,   /* it is always readable, and signals each change */
	/* The agent can repeat it at will. All of these together get a quarter of a core. */
	LOOP_PACED = 1 << 2,
};

void loop_start(void);

/* Calls `run` whenever the source is readable. */
struct wakeup *loop_watch(int source, unsigned flags, wakeup_function *run, void *context);

/* Calls `run` once after each loop_delay(). */
struct wakeup *loop_timer(wakeup_function *run, void *context);

/* Sets a timer, or leaves a source unheard for that long. UNLIMITED is for ever. */
void loop_delay(struct wakeup *wakeup, uint64_t ms);

bool loop_is_delayed(const struct wakeup *wakeup);

/* Frees it, unless it is NULL, and sets it to NULL. */
void loop_cancel(struct wakeup **wakeup);

/* Counts processor time that a paced source has caused in another process. */
void loop_charge(uint64_t us);

/* Runs what is due, after waiting for something if `wait`. */
void loop_turn(bool wait);

/* The first reason counts. It is static. */
void loop_end(const char *reason);

/* That reason, or NULL. */
const char *loop_ended(void);

/* Fails if the loop has ended, with errno as it was then. */
int loop_check(void);

/* accept4, without blocking. A failure that would last ends the loop. */
int loop_accept(int listener);
