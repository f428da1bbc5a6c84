#include "lib/sys/dir.h"

#include <dirent.h>
#include <stdlib.h>

#include "lib/base/text.h"

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

int dir_list(int dir, const char *path, struct strings *names)
{
	struct dirent **entries;
	const int count = scandirat(dir, path, &entries, NULL, by_name);

	if (count < 0)
		return -1;
	for (int i = 0; i < count; i++) {
		if (!text_equal(entries[i]->d_name, ".") && !text_equal(entries[i]->d_name, ".."))
			strings_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return 0;
}
