#include "libexec/proxy/masker.h"

#include <ctype.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

void masker_add(struct masker *masker, const char *form)
{
	strings_add(&masker->forms, form);
	masker->longest = MAX(masker->longest, strlen(form));
	free(masker->tail);
	masker->tail = xcalloc(1, masker->longest);
}

void masker_text(const struct masker *masker, char *text, size_t length)
{
	for (size_t i = 0; i < masker->forms.count; i++) {
		const char *form = masker->forms.item[i];
		const size_t size = strlen(form);

		for (char *at = text; (at = memmem(at, (size_t)(text + length - at), form, size));
		     at += size)
			memset(at, '*', size);
	}
}

static bool is_in_word(char letter)
{
	return isgraph((unsigned char)letter) && !strchr("\"{}[],<>", letter);
}

void masker_pass(struct masker *masker, struct evbuffer *from, struct evbuffer *to, bool hold)
{
	const size_t gone = masker->tail_length - masker->held;

	if (!evbuffer_get_length(from) && (hold || !masker->held))
		return;
	if (masker->tail_length && evbuffer_prepend(from, masker->tail, masker->tail_length) < 0)
		abort();

	const size_t length = evbuffer_get_length(from);
	char *text = buffer_view(from);
	masker_text(masker, text, length);
	masker->tail_length = MIN(length, masker->longest - 1);
	memcpy(masker->tail, text + length - masker->tail_length, masker->tail_length);
	masker->held = 0;
	while (hold && masker->held < MIN(masker->tail_length, length - gone) &&
	       is_in_word(text[length - masker->held - 1]))
		masker->held++;
	evbuffer_drain(from, gone);
	evbuffer_remove_buffer(from, to, length - gone - masker->held);
	buffer_clear(from);
}

void masker_free(struct masker *masker)
{
	strings_free(&masker->forms);
	free(masker->tail);
	*masker = (struct masker){ 0 };
}
