#include "libexec/broker/flow.h"

#include <fcntl.h>
#include <sys/param.h>

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/rate.h"
#include "lib/sys/process.h"
#include "libexec/broker/names.h"
#include "libexec/broker/sockets.h"

#define PIPE_SIZE (512 * KIB)
#define TURNS_PER_SECOND 50
#define SAVED_US 50000 /* a late timer takes nothing from the bandwidth */

/* Most bytes are passed on at once, so flows share one pipe until a receiver is slow. */
static int spare[2] = { -1, -1 };

/* When the bandwidth will have paid for all the bytes that flows have been allowed so far. */
static struct rate used[DIRECTIONS];

static void step(evutil_socket_t socket, short what, void *context);

static int await(struct flow *flow, short what, uint64_t delay_us)
{
	const struct timeval delay = { (time_t)(delay_us / 1000000),
				       (suseconds_t)(delay_us % 1000000) };
	const int socket = what == EV_READ ? flow->from : what == EV_WRITE ? flow->to : -1;

	if (flow->awaited == what && what != EV_TIMEOUT)
		return 0;
	flow->awaited = what;
	event_del(flow->event);
	event_assign(flow->event, flow->broker->events, socket,
		     (short)(socket < 0 ? 0 : what | EV_PERSIST), step, flow);
	return event_add(flow->event, socket < 0 ? &delay : NULL);
}

static int make_spare(void)
{
	if (spare[0] >= 0)
		return 0;
	if (pipe2(spare, O_CLOEXEC | O_NONBLOCK) < 0)
		return -1;
	/* This fails beyond the user's limit on pipe memory. A smaller pipe works too. */
	fcntl(spare[0], F_SETPIPE_SZ, PIPE_SIZE);
	return 0;
}

/* Flows get their bandwidth in the order in which they ask. Returns how long this one waits. */
static uint64_t reserve(struct flow *flow)
{
	const uint64_t rate = flow->broker->bandwidth, now = clock_us();

	flow->reserved = PIPE_SIZE;
	if (rate == UNLIMITED)
		return 0;

	const size_t queued = socket_queued(flow->from);
	flow->reserved = MIN(MIN(queued + !queued, rate / TURNS_PER_SECOND), PIPE_SIZE);

	const uint64_t wait_us = rate_wait(&used[flow->direction], SAVED_US, now);
	rate_charge(&used[flow->direction], (flow->reserved * 1000000 + rate - 1) / rate, now);
	return wait_us;
}

/* Moves bytes into the spare pipe. Returns how many, as read() does. */
static ssize_t fill(struct flow *flow)
{
	const size_t most = MIN(flow->reserved, flow->most - flow->bytes);
	char byte;

	flow->reserved = 0;
	if (make_spare() < 0)
		return -1;
	/* It is read all the same, since closing a socket with unread bytes resets it. */
	if (!most) {
		const ssize_t dropped = recv(flow->from, NULL, PIPE_SIZE, MSG_TRUNC);

		errno = dropped > 0 ? EAGAIN : errno;
		return dropped ? -1 : 0;
	}

	ssize_t got = splice(flow->from, NULL, spare[1], NULL, most, SPLICE_F_NONBLOCK);
	if (got > 0 || (got < 0 && errno != EAGAIN))
		return got;
	/* splice stops for good at TCP's urgent mark, as if at the end. recv goes on. */
	got = recv(flow->from, &byte, 1, 0);
	return got > 0 ? write(spare[1], &byte, 1) : got;
}

static void drop_pipe(struct flow *flow)
{
	if (flow->held) {
		close(flow->pipe[0]);
		close(flow->pipe[1]);
	}
	flow->held = 0;
}

/* Sends what the flow holds, or else the `fresh` bytes in the spare pipe. */
static int drain(struct flow *flow, size_t fresh)
{
	const ssize_t sent = splice(fresh ? spare[0] : flow->pipe[0], NULL, flow->to, NULL,
				    fresh ? fresh : flow->held, SPLICE_F_NONBLOCK);
	const size_t gone = sent > 0 ? (size_t)sent : 0;

	flow->bytes += gone;
	names_count_bytes(flow->direction, gone);
	if (gone < fresh) {
		flow->pipe[0] = take_fd(&spare[0]);
		flow->pipe[1] = take_fd(&spare[1]);
		flow->held = fresh - gone;
	} else if (!fresh && gone == flow->held) {
		drop_pipe(flow);
	} else if (!fresh) {
		flow->held -= gone;
	}
	if (sent < 0 && errno != EAGAIN)
		return -1;
	return await(flow, flow->held ? EV_WRITE : EV_READ, 0);
}

static void finish(struct flow *flow, enum flow_end end)
{
	flow_stop(flow);
	flow->ended(flow, end);
}

static void step(evutil_socket_t socket, short what, void *context)
{
	struct flow *flow = context;
	const uint64_t wait_us = flow->held || flow->reserved ? 0 : reserve(flow);

	(void)socket;
	(void)what;
	if (wait_us && await(flow, EV_TIMEOUT, wait_us) == 0)
		return;

	const bool holds = flow->held;
	const ssize_t got = holds ? 0 : fill(flow);
	if (holds || got > 0) {
		if (drain(flow, (size_t)got) < 0)
			finish(flow, FLOW_RECEIVER_LOST);
	} else if (got == 0) {
		finish(flow, FLOW_CLOSED);
	} else if (errno != EAGAIN || await(flow, EV_READ, 0) < 0) {
		finish(flow, FLOW_SENDER_LOST);
	}
}

int flow_start(struct flow *flow)
{
	flow->event = event_new(flow->broker->events, -1, 0, step, flow);
	return flow->event ? await(flow, EV_READ, 0) : -1;
}

void flow_stop(struct flow *flow)
{
	if (flow->event)
		event_free(flow->event);
	flow->event = NULL;
	flow->finished = true;
	drop_pipe(flow);
}
