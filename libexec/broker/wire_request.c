#include "libexec/broker/wire_request.h"

#include <http_parser.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"

struct reading {
	char *target, *fields;
	bool drops; /* the field that is being read */
	bool whole;
};

static bool is_printable(const char *text, size_t length, char least)
{
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)text[i] < least || text[i] == '\x7f')
			return false;
	return true;
}

static int on_target(http_parser *parser, const char *text, size_t length)
{
	struct reading *reading = parser->data;

	xappend(&reading->target, "%.*s", (int)length, text);
	return text[0] != '/' || !is_printable(text, length, '!');
}

static int on_name(http_parser *parser, const char *text, size_t length)
{
	static const char *const ours[] = {
		"host",	   "content-length",	 "connection", "keep-alive", "proxy-connection",
		"upgrade", "proxy-authorization"
	};
	struct reading *reading = parser->data;
	AUTO_FREE char *name = xstrndup(text, length);

	reading->drops = false;
	for (size_t i = 0; i < COUNT(ours); i++)
		reading->drops = reading->drops || strcasecmp(name, ours[i]) == 0;
	if (!reading->drops)
		xappend(&reading->fields, "\r\n%s: ", name);
	return !is_printable(text, length, '!') || strcasecmp(name, "transfer-encoding") == 0;
}

static int on_value(http_parser *parser, const char *text, size_t length)
{
	struct reading *reading = parser->data;

	if (!reading->drops)
		xappend(&reading->fields, "%.*s", (int)length, text);
	return !is_printable(text, length, ' ');
}

/* 2 stops the parser here. */
static int on_head(http_parser *parser)
{
	((struct reading *)parser->data)->whole = true;
	return 2;
}

ssize_t request_forward(const uint8_t *bytes, size_t length, const char *host, const char *password,
			struct forwarded *request)
{
	static const http_parser_settings hooks = { .on_url = on_target,
						    .on_header_field = on_name,
						    .on_header_value = on_value,
						    .on_headers_complete = on_head };
	struct reading reading = { .fields = xstrdup("") };
	http_parser parser = { .data = &reading };

	http_parser_init(&parser, HTTP_REQUEST);
	length = MIN(length, REQUEST_HEAD_MAX);

	const size_t used =
		length ? http_parser_execute(&parser, &hooks, (const char *)bytes, length) : 0;
	AUTO_FREE char *target = reading.target;
	AUTO_FREE char *fields = reading.fields;
	/* A proxy answers TRACE with the request as it came, and so with its own password. */
	if (parser.http_errno ||
	    (reading.whole && (parser.http_major != 1 || parser.http_minor > 1 ||
			       parser.method == HTTP_CONNECT || parser.method == HTTP_TRACE)))
		return -1;
	/* The broker adds the head's length to that of the body. */
	if (parser.flags & F_CONTENTLENGTH && parser.content_length > INT64_MAX)
		return -1;
	if (!reading.whole)
		return length == REQUEST_HEAD_MAX ? -1 : 0;
	request->body = parser.flags & F_CONTENTLENGTH ? parser.content_length : 0;
	request->head = xformat("%s http://%s%s HTTP/1.%u\r\nHost: %s%s\r\nConnection: close\r\n",
				http_method_str(parser.method), host, target, parser.http_minor,
				host, fields);
	if (parser.flags & F_CONTENTLENGTH)
		xappend(&request->head, "Content-Length: %ju\r\n", (uintmax_t)request->body);
	if (password[0])
		xappend(&request->head, "Proxy-Authorization: Basic %s\r\n", password);
	xappend(&request->head, "\r\n");
	return (ssize_t)used;
}
