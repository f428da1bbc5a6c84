#include "lib/base/json.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/quantity.h"

json_t *json_text(const char *text)
{
	AUTO_FREE char *escaped = text_escape(text, strlen(text));

	return json_string(escaped);
}

json_t *json_quantity(uint64_t number)
{
	return number == UNLIMITED ? json_null() : json_integer((json_int_t)number);
}

const char *json_get_text(const json_t *object, const char *name)
{
	const char *text = json_string_value(json_object_get(object, name));

	return text ? text : "";
}

uint64_t json_get_quantity(const json_t *object, const char *name)
{
	const json_t *member = json_object_get(object, name);

	return json_is_integer(member) ? (uint64_t)json_integer_value(member) : UNLIMITED;
}

char *json_format(const json_t *value, size_t flags)
{
	AUTO_FREE char *text = json_dumps(value, flags | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	const char *rest = text;
	char *line = NULL;

	/* Our values are always well formed, so only a lack of memory gets here. */
	if (!text)
		abort();
	/* The one control character that jansson leaves as it is. */
	for (const char *mark; (mark = strchr(rest, '\x7f')); rest = mark + 1)
		xappend(&line, "%.*s\\u007F", (int)(mark - rest), rest);
	xappend(&line, "%s\n", rest);
	return line;
}

char *json_line(const json_t *value)
{
	return json_format(value, JSON_COMPACT);
}
