#include "cli/project/hunks.h"

#include <stdio.h>
#include <string.h>

#include "cli/common/colour.h"
#include "cli/project/show.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"

/* Returns 'y', 'n' or 'q', or -1 at the end of her input. */
static int ask(const char *what, struct error *err)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	do {
		print_tinted(TINT_HEADING,
			     "Take %s? [y]es, [n]o, [q]uit and apply what is taken:", what);
		putchar(' ');
		(void)fflush(stdout);
		if (getline(&line, &size, stdin) < 0)
			return fail(err, "there was no answer, so nothing was changed");
	} while (!strchr("ynq", line[0] | ' '));
	return line[0] | ' ';
}

static const char *next_hunk(const char *from, const char *end)
{
	const char *found = memmem(from, (size_t)(end - from), "\n@@ -", strlen("\n@@ -"));

	return found ? found + 1 : end;
}

/* "START,COUNT", in which a count of 1 is left out. */
static const char *read_range(const char *text, long *start, long *count)
{
	char *rest;

	*start = strtol(text, &rest, 10);
	*count = *rest == ',' ? strtol(rest + 1, &rest, 10) : 1;
	return rest;
}

/* git looks for a hunk where its new start says, and that has moved by those which were left out.
 */
static void add_hunk(const char *hunk, const char *end, bool taken, long *skipped,
		     struct bytes *chosen)
{
	long old_start, old_count, new_start, new_count;
	const char *rest =
		read_range(read_range(hunk + strlen("@@ -"), &old_start, &old_count) + strlen(" +"),
			   &new_start, &new_count);
	AUTO_FREE char *header = xformat("@@ -%ld,%ld +%ld,%ld", old_start, old_count,
					 new_start - *skipped, new_count);

	if (!taken) {
		*skipped += new_count - old_count;
		return;
	}
	bytes_add(chosen, header, strlen(header));
	bytes_add(chosen, rest, (size_t)(end - rest));
}

static int ask_each_hunk(const struct bytes *patch, struct bytes *chosen, struct error *err)
{
	const char *const end = patch->data + patch->size, *const first =
								   next_hunk(patch->data, end);
	AUTO_BYTES struct bytes hunks = { 0 };
	long skipped = 0;
	int answer = 'n';

	for (const char *hunk = first, *next; hunk < end && answer > 0 && answer != 'q';
	     hunk = next) {
		next = next_hunk(hunk, end);
		show_patch(hunk, (size_t)(next - hunk));
		answer = ask("this hunk", err);
		add_hunk(hunk, next, answer == 'y', &skipped, &hunks);
	}
	if (hunks.size) {
		bytes_add(chosen, patch->data, (size_t)(first - patch->data));
		bytes_add(chosen, hunks.data, hunks.size);
	}
	return answer;
}

static int ask_about(const struct project *project, const char *tree, const struct difference *one,
		     struct bytes *edits, struct bytes *chosen, struct error *err)
{
	AUTO_JSON json_t *described = show_describe(
		project, &(struct differences){ (struct difference *)one, .count = 1 });
	AUTO_BYTES struct bytes patch = { 0 };

	if (git_run(project,
		    (struct git_call){ ARGV("diff-tree", "-r", "-p", "--no-renames", REF_BASE, tree,
					    "--", one->path),
				       .output = &patch },
		    err) < 0)
		return -1;
	show_change(json_array_get(described, 0));
	if (one->before == one->after && one->after != MODE_LINK && !one->binary)
		return ask_each_hunk(&patch, chosen, err);
	show_patch(patch.data, patch.size);

	const int answer = ask("this file's change", err);
	if (answer == 'y')
		edits_add(edits, one->after, one->id, one->path);
	return answer;
}

char *hunks_choose(const struct project *project, const char *tree, const struct differences *all,
		   struct error *err)
{
	AUTO_BYTES struct bytes edits = { 0 }, chosen = { 0 };
	int answer = 0;

	for (size_t i = 0; i < all->count && answer != 'q'; i++)
		if ((answer = ask_about(project, tree, &all->item[i], &edits, &chosen, err)) < 0)
			return NULL;
	return trees_edit(project, REF_BASE, &edits, &chosen, err);
}
