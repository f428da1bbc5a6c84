/* Any packet is dropped, or has a printable name and an answer that fits. */
#include <stdlib.h>

#include "lib/base/text.h"
#include "libexec/broker/wire_dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct address address = ADDRESS_V4(198, 18, 16, 0);
	uint8_t answer[DNS_PACKET_MAX];
	char again[NET_NAME_MAX];
	struct dns_query query;

	if (!dns_parse(data, size, &query))
		return 0;
	for (const char *c = query.name; *c; c++)
		if (*c <= ' ' || *c > '~')
			abort();
	if (query.valid && (!net_name_normalise(query.name, strlen(query.name), again) ||
			    !text_equal(again, query.name)))
		abort();
	/* Were an answer taken for a query, the broker could be made to talk to itself. */
	if (dns_parse(answer, dns_answer(&query, DNS_OK, &address, answer), &query))
		abort();
	return 0;
}
