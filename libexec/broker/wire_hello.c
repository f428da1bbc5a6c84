#include "libexec/broker/wire_hello.h"

#include <string.h>
#include <sys/param.h>

#define RECORD_HEADER 5
#define RECORD_HANDSHAKE 22
#define MESSAGE_HEADER 4
#define CLIENT_HELLO 1
#define VERSION_AND_RANDOM (2 + 32)
#define EXTENSION_SERVER_NAME 0
#define NAME_IS_HOST 0

/* Once a read has gone past the end, every later one gives nothing. */
struct cursor {
	const uint8_t *at;
	size_t left;
	bool overrun;
};

static struct cursor take(struct cursor *from, size_t length)
{
	if (from->overrun || length > from->left) {
		*from = (struct cursor){ from->at, 0, true };
		return *from;
	}
	from->at += length;
	from->left -= length;
	return (struct cursor){ from->at - length, length, false };
}

static size_t take_number(struct cursor *from, size_t width)
{
	const struct cursor digits = take(from, width);
	size_t number = 0;

	for (size_t i = 0; i < digits.left; i++)
		number = number << 8 | digits.at[i];
	return number;
}

static struct cursor take_vector(struct cursor *from, size_t width)
{
	return take(from, take_number(from, width));
}

/* Exactly one name: of two, the server might believe the other. */
static bool read_server_name(struct cursor extension, char name[NET_NAME_MAX])
{
	struct cursor list = take_vector(&extension, 2);
	const size_t type = take_number(&list, 1);
	const struct cursor host = take_vector(&list, 2);

	return !name[0] && !host.overrun && !list.left && !extension.left && type == NAME_IS_HOST &&
	       net_name_normalise((const char *)host.at, host.left, name);
}

static bool read_hello(struct cursor hello, char name[NET_NAME_MAX])
{
	take(&hello, VERSION_AND_RANDOM);
	take_vector(&hello, 1); /* session */
	take_vector(&hello, 2); /* ciphers */
	take_vector(&hello, 1); /* compression */
	if (!hello.left)
		return !hello.overrun;

	struct cursor extensions = take_vector(&hello, 2);
	while (extensions.left) {
		const size_t type = take_number(&extensions, 2);
		const struct cursor extension = take_vector(&extensions, 2);

		if (type == EXTENSION_SERVER_NAME && !read_server_name(extension, name))
			return false;
	}
	return !extensions.overrun && !hello.left;
}

/* Joins the records until they hold a whole message. */
static enum hello read_records(struct cursor wire, char name[NET_NAME_MAX])
{
	static uint8_t joined[HELLO_MAX];
	const bool full = wire.left == HELLO_MAX;

	for (size_t length = 0;;) {
		struct cursor header = take(&wire, RECORD_HEADER);
		const size_t type = take_number(&header, 1);

		take(&header, 2);

		const size_t size = take_number(&header, 2);
		if (!wire.overrun && (type != RECORD_HANDSHAKE || size == 0))
			return HELLO_MALFORMED;

		const struct cursor fragment = take(&wire, size);
		if (wire.overrun)
			return full ? HELLO_MALFORMED : HELLO_SHORT;
		memcpy(joined + length, fragment.at, size);
		length += size;

		struct cursor message = { joined, length, false };
		if (take_number(&message, 1) != CLIENT_HELLO)
			return HELLO_MALFORMED;

		const struct cursor hello = take_vector(&message, MESSAGE_HEADER - 1);
		if (!hello.overrun)
			return !message.left && read_hello(hello, name) ? HELLO_TLS
									: HELLO_MALFORMED;
	}
}

enum hello hello_parse(const uint8_t *bytes, size_t length, char server_name[NET_NAME_MAX])
{
	static const char ssh[] = "SSH-2.0-", tls[] = { RECORD_HANDSHAKE, 3 };

	server_name[0] = '\0';
	if (length >= strlen(ssh) && memcmp(bytes, ssh, strlen(ssh)) == 0)
		return HELLO_SSH;
	if (memcmp(bytes, tls, MIN(length, sizeof(tls))) != 0)
		return HELLO_OTHER;

	const enum hello kind =
		read_records((struct cursor){ bytes, MIN(length, HELLO_MAX), false }, server_name);
	if (kind != HELLO_TLS)
		server_name[0] = '\0';
	return kind;
}
