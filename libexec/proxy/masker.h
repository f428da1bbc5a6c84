/* Writes * over a credential in what a server sends, and so keeps every length. Pure. */
#pragma once

#include "lib/base/string_list.h"
#include "libexec/proxy/exchange.h"

struct masker {
	struct strings forms;
	size_t longest;
	char *tail; /* the last bytes seen, of which the last `held` have not gone on */
	size_t tail_length, held;
};

/* Before any text. */
void masker_add(struct masker *masker, const char *form);

void masker_text(const struct masker *masker, char *text, size_t length);

/*
 * Moves a body's next bytes. With `hold`, a last unfinished word waits for the next call. That does
 * not depend on whether the word starts like the credential, so a delay gives nothing away.
 */
void masker_pass(struct masker *masker, struct evbuffer *from, struct evbuffer *to, bool hold);

void masker_free(struct masker *masker);
