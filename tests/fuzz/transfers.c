/* What sftp or scp says gives the same names, however it is cut into pieces. */
#include "jailsh/transfers.h"

#include <stdlib.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "tests/fuzz/support/fuzz.h"

static void note(void *found, const struct transfer *transfer)
{
	REQUIRE(transfer->act < TRANSFER_ACTS &&
		memchr(transfer->path, '\0', sizeof(transfer->path)) &&
		memchr(transfer->to, '\0', sizeof(transfer->to)));
	xappend(found, "%d %s %s\n", transfer->act, transfer->path, transfer->to);
}

static char *read_in_pieces(const char *command, const char *bytes, size_t size, size_t piece)
{
	static struct transfers transfers;
	char *found = xstrdup("");

	transfers_start(&transfers, command);
	for (size_t at = 0; at < size; at += piece)
		transfers_read(&transfers, bytes + at, MIN(piece, size - at), note, &found);
	return found;
}

/* The first byte is the size of the pieces, and the second says which protocol it is. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 2)
		return 0;

	const char *command = data[1] == 's' ? "/usr/lib/openssh/sftp-server" : "scp -r -t .";
	AUTO_FREE char *whole = read_in_pieces(command, (const char *)data + 2, size - 2, size);
	AUTO_FREE char *cut =
		read_in_pieces(command, (const char *)data + 2, size - 2, data[0] + 1U);
	REQUIRE(text_equal(whole, cut));
	return 0;
}
