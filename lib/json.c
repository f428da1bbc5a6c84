#include "lib/json.h"

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/quantity.h"
#include "lib/text.h"

json_t *json_text(const char *text)
{
	AUTO_FREE char *escaped = text_escape(text, strlen(text));

	return json_string(escaped);
}

json_t *json_quantity(uint64_t number)
{
	return number == UNLIMITED ? json_null() : json_integer((json_int_t)number);
}

json_t *json_counter(int dir, const char *file, const char *name)
{
	uint64_t value = UNLIMITED;

	file_number(dir, file, name, &value);
	return json_quantity(value);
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

bool json_array_has_text(const json_t *array, const char *text)
{
	const json_t *item;
	size_t index;

	json_array_foreach(array, index, item)
		if (json_is_string(item) && text_equal(json_string_value(item), text))
			return true;
	return false;
}

json_t *json_read_versioned(int fd, const char *name, int version, struct error *err)
{
	AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, NULL);
	json_error_t problem;

	if (!text) {
		fail_errno(err, "read %s", name);
		return NULL;
	}

	AUTO_JSON json_t *object = json_loads(text, JSON_REJECT_DUPLICATES, &problem);
	if (!object)
		fail(err, "%s is damaged: %s", name, problem.text);
	else if (json_get_quantity(object, "version") != (uint64_t)version)
		fail(err, "%s was written by another version of agentjail", name);
	else
		return json_incref(object);
	return NULL;
}

static char *dump(const json_t *value, size_t flags)
{
	AUTO_FREE char *text = json_dumps(value, flags | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
	const char *rest = text;
	char *line = NULL;

	/* Our values are always well formed, so only a lack of memory gets here. */
	if (!text) {
		report("cannot encode JSON");
		_exit(1);
	}
	/* The one control character that jansson leaves as it is. */
	for (const char *mark; (mark = strchr(rest, '\x7f')); rest = mark + 1)
		xappend(&line, "%.*s\\u007F", (int)(mark - rest), rest);
	xappend(&line, "%s\n", rest);
	return line;
}

char *json_line(const json_t *value)
{
	return dump(value, JSON_COMPACT);
}

void json_print(json_t *value)
{
	AUTO_FREE char *text = dump(value, JSON_INDENT(2));

	(void)fputs(text, stdout);
	json_decref(value);
}
