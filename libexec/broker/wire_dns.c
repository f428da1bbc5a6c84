#include "libexec/broker/wire_dns.h"

#include <string.h>

#define HEADER_SIZE 12
#define CLASS_INTERNET 1
#define LABEL_MAX 63
#define IS_ANSWER 0x80
#define OPERATION 0x78
#define WANTS_RECURSION 0x01
#define HAS_RECURSION 0x80

static uint16_t number_at(const uint8_t *bytes)
{
	return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

/* Returns the offset behind the name, or 0. A question has no cause to be compressed. */
static size_t read_name(const uint8_t *bytes, size_t length, char text[NET_NAME_MAX])
{
	size_t at = HEADER_SIZE, used = 0;

	for (size_t label; at < length && (label = bytes[at]); at += 1 + label) {
		if (label > LABEL_MAX || label >= length - at ||
		    used + !!used + label >= NET_NAME_MAX)
			return 0;
		if (used)
			text[used++] = '.';
		/* A dot within a label must not pass for one between two. */
		for (const uint8_t *c = bytes + at + 1; c <= bytes + at + label; c++)
			text[used++] = (char)(*c > ' ' && *c <= '~' && *c != '.' ? *c : '?');
	}
	text[used] = '\0';
	return at < length ? at + 1 : 0;
}

bool dns_parse(const uint8_t *bytes, size_t length, struct dns_query *query)
{
	char text[NET_NAME_MAX];

	if (length < HEADER_SIZE || bytes[2] & (IS_ANSWER | OPERATION) || number_at(bytes + 4) != 1)
		return false;

	const size_t end = read_name(bytes, length, text);
	if (!end || length - end < 4)
		return false;
	query->length = end + 4;
	memcpy(query->packet, bytes, query->length);
	query->type = number_at(bytes + end + 2) == CLASS_INTERNET ? number_at(bytes + end) : 0;
	query->valid = net_name_normalise(text, strlen(text), query->name);
	if (!query->valid)
		memcpy(query->name, text, strlen(text) + 1);
	return true;
}

size_t dns_answer(const struct dns_query *query, enum dns_code code, const struct address *address,
		  uint8_t answer[DNS_PACKET_MAX])
{
	/* The question's name by reference, then type, class, time to live and size. */
	static const uint8_t record[] = {
		0xc0, HEADER_SIZE, 0, DNS_A, 0, CLASS_INTERNET, 0, 0, 0, DNS_TTL_SECONDS, 0, 4,
	};

	memcpy(answer, query->packet, query->length);
	answer[2] = IS_ANSWER | (answer[2] & WANTS_RECURSION);
	answer[3] = (uint8_t)(HAS_RECURSION | code);
	memset(answer + 6, 0, HEADER_SIZE - 6);
	if (!address)
		return query->length;
	answer[7] = 1;
	memcpy(answer + query->length, record, sizeof(record));
	memcpy(answer + query->length + sizeof(record), address->bytes + 12, 4);
	return query->length + sizeof(record) + 4;
}
