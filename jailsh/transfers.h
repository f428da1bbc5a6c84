/* Finds the names of files in what an sftp or scp client and its server say. Pure. */
#pragma once

#include <stddef.h>

#include "lib/proto/channel.h"

struct transfers {
	int stream; /* the descriptor whose bytes have the names, or -1 */
	enum { SFTP, SCP } protocol;
	uint64_t skipped; /* bytes to come that are of no interest */
	size_t used;
	unsigned char start[8192]; /* of the packet or line that is coming */
	char directory[1024];	   /* that scp has entered */
};

typedef void transfer_function(void *context, const struct transfer *transfer);

void transfers_start(struct transfers *transfers, const char *command);

/* Takes the stream's next bytes, in pieces of any size. */
void transfers_read(struct transfers *transfers, const char *bytes, size_t length,
		    transfer_function *found, void *context);
