#include "lib/sys/relay.h"

#include <errno.h>

#include "lib/base/cleanup.h"

/* More than a pty or a pipe holds, so that only a background writer can be cut off. */
#define DRAIN_MAX ((size_t)2 * 1024 * 1024)

struct pollfd flow_interest(const struct flow *flow)
{
	if (flow->start < flow->end)
		return (struct pollfd){ .fd = flow->to, .events = POLLOUT };
	return (struct pollfd){ .fd = flow->from, .events = POLLIN };
}

void flow_close(struct flow *flow)
{
	close_fd(&flow->from);
	close_fd(&flow->to);
	flow->start = flow->end = 0;
}

static size_t settle(struct flow *flow, ssize_t moved)
{
	if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR))
		flow_close(flow);
	return moved > 0 ? (size_t)moved : 0;
}

size_t flow_step(struct flow *flow)
{
	size_t got = 0;

	if (flow->start == flow->end) {
		flow->start = 0;
		got = settle(flow, read(flow->from, flow->buffer, sizeof(flow->buffer)));
		flow->end = got && flow->tap ? flow->tap(flow->context, flow, got) : got;
	}
	if (flow->start < flow->end) {
		const size_t wrote = settle(
			flow, write(flow->to, flow->buffer + flow->start, flow->end - flow->start));

		flow->start += wrote;
	}
	return got;
}

void flow_drain(struct flow *flow)
{
	for (size_t total = 0; flow->from >= 0;) {
		struct pollfd interest = flow_interest(flow);

		if (interest.events == POLLOUT) {
			poll(&interest, 1, -1);
			flow_step(flow);
			continue;
		}

		const size_t got = total < DRAIN_MAX ? flow_step(flow) : 0;
		if (got == 0)
			break;
		total += got;
	}
}
