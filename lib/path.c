#include "lib/path.h"

#include <limits.h>

#include "lib/cleanup.h"
#include "lib/text.h"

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

bool path_within(const char *path, const char *dir)
{
	const char *rest = text_after(path, dir);

	return rest && (*rest == '\0' || *rest == '/' || text_equal(dir, "/"));
}

bool paths_overlap(const char *a, const char *b)
{
	return path_within(a, b) || path_within(b, a);
}

bool path_is_kernels(const char *path)
{
	return path_within(path, "/proc") || path_within(path, "/sys") || path_within(path, "/dev");
}

bool path_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash || text_equal(path, "/"))
		return false;
	slash[slash == path] = '\0';
	return true;
}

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
