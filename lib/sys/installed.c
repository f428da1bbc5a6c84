#include "lib/sys/installed.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"

char *installed_read_from(const char *dir, const char *name)
{
	AUTO_FREE char *path = xformat("%s/%s", dir, name);
	AUTO_STRINGS struct strings names = { 0 };

	if (path[strlen(path) - 1] != '/')
		return file_read(AT_FDCWD, path);
	if (dir_list(AT_FDCWD, path, &names) < 0)
		return NULL;

	char *text = xstrdup("");
	for (size_t i = 0; i < names.count; i++)
		xappend(&text, "%s\n", names.item[i]);
	return text;
}

char *installed_read(const char *name)
{
	return installed_read_from(DATADIR, name);
}
