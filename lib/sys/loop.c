#include "lib/sys/loop.h"

#include <errno.h>
#include <event2/event.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/alloc.h"
#include "lib/base/quantity.h"
#include "lib/base/rate.h"
#include "lib/sys/process.h"

#define PACE_SHARE 4
#define PACE_BURST_US 1000000

struct wakeup {
	struct event *ready, *timer;
	wakeup_function *run;
	void *context;
	bool paced;
};

static struct event_base *base;
static struct rate processor;
static const char *end;
static int end_errno;

static void *checked(void *made)
{
	if (!made)
		_exit(1);
	return made;
}

void loop_start(void)
{
	base = checked(event_base_new());
	end = NULL;
}

void loop_charge(uint64_t us)
{
	rate_charge(&processor, us * PACE_SHARE, clock_us());
}

static void on_ready(evutil_socket_t source, short what, void *given)
{
	struct wakeup *wakeup = given;
	const bool paced = wakeup->paced;
	const uint64_t wait_us = paced ? rate_wait(&processor, PACE_BURST_US, clock_us()) : 0;
	const uint64_t before = paced ? clock_read_us(CLOCK_THREAD_CPUTIME_ID) : 0;

	(void)source;
	(void)what;
	if (wait_us)
		loop_delay(wakeup, wait_us / 1000 + 1);
	else
		wakeup->run(wakeup->context);
	if (paced)
		loop_charge(clock_read_us(CLOCK_THREAD_CPUTIME_ID) - before);
}

static void on_timer(evutil_socket_t none, short what, void *given)
{
	const struct wakeup *wakeup = given;

	(void)none;
	(void)what;
	if (!wakeup->ready)
		wakeup->run(wakeup->context);
	else if (event_add(wakeup->ready, NULL) < 0)
		loop_end("error");
}

struct wakeup *loop_timer(wakeup_function *run, void *context)
{
	struct wakeup *wakeup = xcalloc(1, sizeof(*wakeup));

	*wakeup = (struct wakeup){ NULL, checked(evtimer_new(base, on_timer, wakeup)), run, context,
				   false };
	return wakeup;
}

struct wakeup *loop_watch(int source, unsigned flags, wakeup_function *run, void *context)
{
	const int what = flags & LOOP_SIGNAL ? EV_SIGNAL
			 : flags & LOOP_EDGE ? EV_READ | EV_ET
					     : EV_READ;
	struct wakeup *wakeup = loop_timer(run, context);

	wakeup->paced = flags & LOOP_PACED;
	wakeup->ready =
		checked(event_new(base, source, (short)(what | EV_PERSIST), on_ready, wakeup));
	on_timer(-1, 0, wakeup);
	return wakeup;
}

void loop_delay(struct wakeup *wakeup, uint64_t ms)
{
	const struct timeval delay = { (time_t)(ms / 1000), (suseconds_t)(ms % 1000 * 1000) };

	if ((wakeup->ready && event_del(wakeup->ready) < 0) ||
	    (ms == UNLIMITED ? event_del(wakeup->timer) : event_add(wakeup->timer, &delay)) < 0)
		loop_end("error");
}

bool loop_is_delayed(const struct wakeup *wakeup)
{
	return evtimer_pending(wakeup->timer, NULL);
}

void loop_cancel(struct wakeup **wakeup)
{
	if (*wakeup && (*wakeup)->ready)
		event_free((*wakeup)->ready);
	if (*wakeup)
		event_free((*wakeup)->timer);
	free(*wakeup);
	*wakeup = NULL;
}

void loop_turn(bool wait)
{
	if (event_base_loop(base, wait ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK) < 0)
		loop_end("error");
}

void loop_end(const char *reason)
{
	end_errno = end ? end_errno : errno;
	end = end ? end : reason;
	event_base_loopbreak(base);
}

const char *loop_ended(void)
{
	return end;
}

int loop_check(void)
{
	errno = end_errno;
	return end ? -1 : 0;
}

int loop_accept(int listener)
{
	const int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (socket < 0 && errno != EAGAIN && errno != ECONNABORTED && errno != EINTR)
		loop_end("error");
	return socket;
}
