/* A plain HTTP request on its way to an upstream proxy. */
#include <stdlib.h>
#include <string.h>

#include "libexec/broker/wire_request.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct forwarded request = { 0 };
	const ssize_t length = request_forward(data, size, "far.example", "", &request);

	if (length <= 0)
		return 0;

	/* One head, for that host, and each of its lines ends in the one way. */
	const char *head = request.head, *target = strchr(head, ' ');
	if ((size_t)length > size || strncmp(target, " http://far.example/", 20) != 0 ||
	    strstr(head, "\r\n\r\n") != head + strlen(head) - 4)
		abort();
	for (const char *each = head; *each; each++)
		if ((*each == '\r') != (each[1] == '\n'))
			abort();
	free(request.head);
	return 0;
}
