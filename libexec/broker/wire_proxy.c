#include "libexec/broker/wire_proxy.h"

#include <string.h>
#include <sys/param.h>

#include "libexec/broker/wire.h"

ssize_t proxy_parse(const uint8_t *bytes, size_t length, unsigned *status)
{
	static const char shape[] = "HTTP/1.0 000"; /* a 0 stands for any digit */

	length = MIN(length, PROXY_REPLY_MAX);
	*status = 0;
	for (size_t i = 0; i < MIN(length, strlen(shape)); i++) {
		if (shape[i] == '0' ? bytes[i] < '0' || bytes[i] > '9'
				    : bytes[i] != (uint8_t)shape[i])
			return -1;
		if (i >= strlen(shape) - 3)
			*status = *status * 10 + bytes[i] - '0';
	}
	for (size_t i = strlen(shape) + 1; i < length; i++)
		if (bytes[i] == '\n' &&
		    (bytes[i - 1] == '\n' || (bytes[i - 1] == '\r' && bytes[i - 2] == '\n')))
			return (ssize_t)i + 1;
	return length == PROXY_REPLY_MAX ? -1 : 0;
}
