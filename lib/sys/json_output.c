#include "lib/sys/json_output.h"

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/sys/file.h"

json_t *json_counter(int dir, const char *file, const char *name)
{
	uint64_t value = UNLIMITED;

	file_number(dir, file, name, &value);
	return json_quantity(value);
}

void json_print(json_t *value)
{
	AUTO_FREE char *text = json_format(value, JSON_INDENT(2));

	(void)fputs(text, stdout);
	json_decref(value);
}
