#include "libexec/broker/reports.h"

#include <poll.h>
#include <unistd.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/proto/message.h"

static int warden = -1;
static struct report {
	uint32_t type;
	struct net_event event;
} * backlog;
static size_t count, sent;

void reports_go_to(int socket)
{
	warden = socket;
}

static void send_report(const struct report *report)
{
	if (message_send(warden,
			 &(struct message){ .type = report->type, .net_event = report->event }) < 0)
		_exit(1);
}

void broker_tell(uint32_t type, const struct net_event *event)
{
	const struct report report = { type, *event };

	if (sent == count && poll(&(struct pollfd){ warden, POLLOUT, 0 }, 1, 0) > 0) {
		send_report(&report);
		return;
	}
	backlog = xgrow(backlog, count, sizeof(*backlog));
	backlog[count++] = report;
}

bool reports_send(int orders)
{
	for (; sent < count; sent++) {
		struct pollfd sources[] = { { warden, POLLOUT, 0 }, { orders, POLLIN, 0 } };

		if (TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), -1)) > 0 && sources[1].revents)
			return false;
		send_report(&backlog[sent]);
	}
	free(backlog);
	backlog = NULL;
	count = sent = 0;
	return true;
}
