/* Any text gets an answer, and no text makes a directory server that follows it pass for local. */
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/store/groups.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);

	groups_are_local(text);
	xappend(&text, "\ngroup: files sss\n");
	if (groups_are_local(text))
		abort();
	return 0;
}
