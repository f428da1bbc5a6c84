#include "libexec/proxy/fields.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/alloc.h"
#include "lib/policy/credential_values.h"

static void append(struct fields *fields, struct field field)
{
	fields->item = xgrow(fields->item, fields->count, sizeof(*fields->item));
	fields->item[fields->count++] = field;
}

const char *fields_accept(struct fields *fields, const char *name, size_t name_length,
			  const char *value, size_t value_length)
{
	fields->bytes += name_length + value_length;
	if (fields->bytes > FIELDS_BYTES_MAX || fields->count >= FIELDS_MAX)
		return "it has more than 256 headers, or more than 64K of them";
	if (!name_length)
		return "a header has no name";
	for (size_t i = 0; i < name_length; i++)
		if (!name[i] || !strchr(HTTP_TOKEN, name[i]))
			return "a header's name has a space or another stray character";
	for (size_t i = 0; i < value_length; i++)
		if (iscntrl((unsigned char)value[i]) && value[i] != '\t')
			return "a header has a control character";
	while (value_length && isblank((unsigned char)value[value_length - 1]))
		value_length--;
	append(fields,
	       (struct field){ xstrndup(name, name_length), xstrndup(value, value_length) });
	return NULL;
}

void fields_add(struct fields *fields, const char *name, const char *value)
{
	append(fields, (struct field){ xstrdup(name), xstrdup(value) });
}

static int fold(char letter)
{
	return letter == '_' ? '-' : tolower((unsigned char)letter);
}

bool field_is(const struct field *field, const char *patterns)
{
	for (const char *at = patterns; *at; at += strcspn(at, " "), at += *at == ' ') {
		const char *name = field->name;

		while (*name && fold(*name) == fold(*at))
			name++, at++;
		if (*at == '*' || (!*name && (!*at || *at == ' ')))
			return true;
	}
	return false;
}

const char *fields_get(const struct fields *fields, const char *patterns)
{
	for (size_t i = 0; i < fields->count; i++)
		if (field_is(&fields->item[i], patterns))
			return fields->item[i].value;
	return "";
}

size_t fields_count(const struct fields *fields, const char *patterns)
{
	size_t count = 0;

	for (size_t i = 0; i < fields->count; i++)
		count += field_is(&fields->item[i], patterns);
	return count;
}

void fields_drop(struct fields *fields, const char *patterns)
{
	size_t kept = 0;

	for (size_t i = 0; i < fields->count; i++) {
		const struct field field = fields->item[i];

		if (patterns && !field_is(&field, patterns)) {
			fields->item[kept++] = field;
			continue;
		}
		free(field.name);
		free(field.value);
	}
	fields->count = kept;
}

void fields_free(struct fields *fields)
{
	fields_drop(fields, NULL);
	free(fields->item);
	*fields = (struct fields){ 0 };
}
