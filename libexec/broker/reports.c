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

void broker_tell(uint32_t type, const struct net_event *event)
{
	backlog = xgrow(backlog, count, sizeof(*backlog));
	backlog[count++] = (struct report){ type, *event };
}

bool reports_send(int orders)
{
	for (; sent < count; sent++) {
		struct pollfd sources[] = { { warden, POLLOUT, 0 }, { orders, POLLIN, 0 } };

		if (TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), -1)) > 0 && sources[1].revents)
			return false;
		if (message_send(warden, &(struct message){ .type = backlog[sent].type,
							    .net_event = backlog[sent].event }) < 0)
			_exit(1);
	}
	free(backlog);
	backlog = NULL;
	count = sent = 0;
	return true;
}
