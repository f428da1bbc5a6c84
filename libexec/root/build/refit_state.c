#include "libexec/root/build/refit_state.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/path.h"

void refit_note_unfit(struct refit *refit, const char *what, const char *path)
{
	AUTO_FREE char *text = xformat("%s%s", what, path);

	if (!json_array_has_text(refit->unfit, text))
		json_array_append_new(refit->unfit, json_string(text));
}

void refit_note_problem(struct refit *refit, const struct error *problem)
{
	if (!refit->problem.text[0])
		refit->problem = *problem;
}

bool refit_meets(const struct strings *list, const char *path, bool either_way)
{
	for (size_t i = 0; i < list->count; i++)
		if (path_within(path, list->item[i]) ||
		    (either_way && path_within(list->item[i], path)))
			return true;
	return false;
}
