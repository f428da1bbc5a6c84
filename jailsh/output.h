/* What a channel sends out: counted for `max_output`, and from a terminal, recorded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/sys/relay.h"

#define OUTPUT_CONTEXT 4096

struct output {
	uint64_t limit, sent;
	bool overflowed, unrecorded; /* either ends the channel */
	const struct flow *terminal; /* the one that is recorded */
	int recording;		     /* -1 for none, and once it is full */
	uint64_t recorded, started_us;
	char partial[4]; /* the start of a character whose rest is still to come */
	size_t partial_length;
	char earlier[OUTPUT_CONTEXT]; /* the last bytes, unmasked, in which a secret may have begun
				       */
	size_t earlier_length;
};

/* Reads the limit, which the builder leaves in the vestibule if there is one. */
int output_open(struct output *output);

/* Takes over the file, and writes its header. Also takes over a memory file of secrets to mask. */
int output_record(struct output *output, int file, int secrets, const struct flow *terminal);

void output_note_resize(struct output *output);

/* A flow's `tap`. */
size_t output_tap(void *output, const struct flow *flow, size_t length);
