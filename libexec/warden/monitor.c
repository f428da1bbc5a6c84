#include "libexec/warden/monitor.h"

#include <string.h>

#include "lib/sys/file.h"

static int to_monitor, from_monitor;

void monitor_connect(int operations, int answers)
{
	to_monitor = operations;
	from_monitor = answers;
}

int monitor_ask(enum operation_number number, const void *body, size_t size, struct message *answer,
		struct error *err)
{
	static struct operation_packet packet;
	struct message unwanted;

	packet.number = number;
	memcpy(&packet.body, body, size);
	if (file_write_fd(to_monitor, &packet, sizeof(packet.number) + size) < 0)
		return fail_errno(err, "write to the monitor");
	return message_expect(from_monitor, MSG_ANY, "the monitor", -1, answer ? answer : &unwanted,
			      err);
}
