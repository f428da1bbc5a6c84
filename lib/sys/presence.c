#include "lib/sys/presence.h"

#include <unistd.h>

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

int file_look(const char *path, struct error *err)
{
	if (file_exists(path))
		return 1;
	return errno == ENOENT ? 0 : fail_errno(err, "look for %s", path);
}
