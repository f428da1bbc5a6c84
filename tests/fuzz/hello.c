/* A name is normal and comes only with a whole hello, and no part of that hello passes sooner. */
#include <stdlib.h>

#include "lib/base/text.h"
#include "libexec/broker/wire_hello.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char name[NET_NAME_MAX], again[NET_NAME_MAX];
	const enum hello kind = hello_parse(data, size, name);

	if (name[0] && (kind != HELLO_TLS || !net_name_normalise(name, strlen(name), again) ||
			!text_equal(again, name)))
		abort();
	for (size_t part = 1; kind == HELLO_TLS && part < size; part += 1 + part / 4) {
		const enum hello sooner = hello_parse(data, part, again);

		if (sooner != HELLO_SHORT && (sooner != HELLO_TLS || !text_equal(again, name)))
			abort();
	}
	return 0;
}
