#include "lib/base/json_list.h"

#include "lib/base/text.h"

bool json_array_has_text(const json_t *array, const char *text)
{
	const json_t *item;
	size_t index;

	json_array_foreach(array, index, item)
		if (json_is_string(item) && text_equal(json_string_value(item), text))
			return true;
	return false;
}

void json_array_texts(const json_t *array, struct strings *list)
{
	const json_t *item;
	size_t index;

	json_array_foreach(array, index, item)
		if (json_is_string(item))
			strings_add(list, json_string_value(item));
}
