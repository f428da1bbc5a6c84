#include "lib/policy/value.h"

#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"

bool value_equal(const struct value *a, const struct value *b)
{
	return a->number == b->number && text_equal(a->text ? a->text : "", b->text ? b->text : "");
}

static int parse_quantity(const struct key *key, const char *text, uint64_t *number,
			  struct error *err)
{
	if (strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinity") == 0 ||
	    strcasecmp(text, "max") == 0) {
		*number = UNLIMITED;
		return key->bounded ? fail(err, "it cannot be unlimited; write an amount") : 0;
	}
	if (key->type->parse(text, number, err) < 0)
		return -1;
	if (*number < key->least) {
		AUTO_FREE char *least = key->type->format(key->least);

		return fail(err, "%.60s is too little; write at least %s%s", text, least,
			    key->bounded ? "" : ", or unlimited");
	}
	return 0;
}

static int parse_keyword(const char *const *choices, const char *text, struct value *value,
			 struct error *err)
{
	AUTO_FREE char *all = NULL;

	for (size_t i = 0; choices[i]; i++) {
		if (strcasecmp(text, choices[i]) == 0) {
			value->number = i;
			value->text = xstrdup(choices[i]);
			return 0;
		}
		xappend(&all, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	}
	return fail(err, "\"%.60s\" is not known; write %s", text, all);
}

int key_parse(const struct key *key, const char *text, struct value *value, struct error *err)
{
	value->key = key;
	if (!text[0])
		return fail(err, "the value is empty; write one, or take the line out");
	if (key->type->parse)
		return parse_quantity(key, text, &value->number, err);
	if (key->type->choices)
		return parse_keyword(key->type->choices, text, value, err);
	return key->type->parse_word(text, value, err);
}

char *value_format(const struct value *value)
{
	if (value->key->type->format)
		return value->key->type->format(value->number);

	const bool one_word = !value->key->by_line && !value->key->type->has_words;
	return xformat(one_word && strpbrk(value->text, " \t,") ? "\"%s\"" : "%s", value->text);
}
