#include "lib/base/path_parse.h"

#include <limits.h>

#include "lib/base/alloc.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

char *path_normalise(const char *text, struct error *err)
{
	AUTO_STRINGS struct strings parts = { 0 };
	char *path = NULL;

	text_split(text, "/", &parts);
	if (text[0] != '/')
		fail(err,
		     "\"%.60s\" is not an absolute path; start it with /, and put a path with "
		     "spaces or commas in straight quotes",
		     text);
	else if (strlen(text) >= PATH_MAX)
		fail(err, "the path is longer than %d bytes; name a parent", PATH_MAX - 1);
	else if (text_among("..", (const char *const *)parts.item, parts.count))
		fail(err, "\"%.60s\" has \"..\"; write the path without it", text);
	else
		path = xstrdup("/");
	for (size_t i = 0; path && i < parts.count; i++)
		if (!text_equal(parts.item[i], "."))
			xappend(&path, "%s%s", path[1] ? "/" : "", parts.item[i]);
	return path;
}
