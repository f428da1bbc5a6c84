#include "lib/sys/search.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/alloc.h"
#include "lib/base/string_list.h"

char *path_search(const char *program, const char *search)
{
	AUTO_STRINGS struct strings dirs = { 0 };

	if (strchr(program, '/'))
		return access(program, X_OK) == 0 ? xstrdup(program) : NULL;
	text_split(search, ":", &dirs);
	for (size_t i = 0; i < dirs.count; i++) {
		char *path = xformat("%s/%s", dirs.item[i], program);

		if (access(path, X_OK) == 0)
			return path;
		free(path);
	}
	return NULL;
}
