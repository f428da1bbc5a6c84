#include "libexec/broker/reports.h"

#include <unistd.h>

#include "lib/proto/message.h"

void broker_tell(uint32_t type, const struct net_event *event)
{
	/* This blocks while the warden is behind, so that nothing goes unlogged. */
	if (message_send(PARENT_FD, &(struct message){ .type = type, .net_event = *event }) < 0)
		_exit(1);
}
