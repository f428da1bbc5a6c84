#include "lib/base/conceal.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/mask.h"
#include "lib/base/text.h"

#define LINE_LEAST 16

static struct strings secrets;

void conceal_secret(const char *value)
{
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(value, "\r\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.item[i];

		if (lines.count > 1 && strlen(line) < LINE_LEAST)
			continue;
		strings_add(&secrets, line);
		strings_take(&secrets, text_escape(line, strlen(line)));
	}
	strings_sort(&secrets);
}

const struct strings *concealed(void)
{
	return &secrets;
}

/* Each search is in the original text, since a half-masked secret would no longer be found. */
void conceal_text(char *text, size_t length)
{
	AUTO_FREE char *original = xcalloc(length, 1);
	AUTO_FREE char *copy = xcalloc(length, 1);

	memcpy(original, text, length);
	mask_forms(text, length);
	for (size_t i = 0; i < secrets.count; i++) {
		memcpy(copy, original, length);
		mask_secret(copy, length, secrets.item[i]);
		for (size_t at = 0; at < length; at++)
			if (copy[at] == '*')
				text[at] = '*';
	}
}

static bool conceal_string(json_t *string, bool whole)
{
	const char *before = json_string_value(string);
	AUTO_FREE char *text = xstrdup(before ? before : "");

	if (whole)
		memset(text, '*', strlen(text));
	conceal_text(text, strlen(text));
	return before && !text_equal(text, before) && json_string_set_nocheck(string, text) == 0;
}

json_t *conceal_fields(json_t *event)
{
	/* A secret that happens to read like one of these must not spoil the log's own words. */
	static const char *const ours[] = { "time", "event", "account", "jail",	  "id",
					    "key",  "kind",  "commit",	"service" };
	bool masked = false;
	const char *name;
	json_t *value, *word;
	size_t index;

	json_object_foreach(event, name, value) {
		bool announced = false;

		if (text_among(name, ours, COUNT(ours)))
			continue;
		masked |= conceal_string(value, false);
		json_array_foreach(value, index, word) {
			masked |= conceal_string(word, announced);
			announced = json_is_string(word) && mask_follows(json_string_value(word));
		}
	}
	if (masked)
		json_object_set_new(event, "masked", json_true());
	return event;
}
