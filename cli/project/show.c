#include "cli/project/show.h"

#include <stdio.h>

#include "cli/common/colour.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/path.h"
#include "lib/policy/self_running.h"
#include "lib/sys/dir.h"
#include "lib/sys/presence.h"

static void show_text(const char *text, size_t length)
{
	for (size_t at = 0, size; at < length; at += size ? size : 1) {
		size = text[at] == '\t' ? 1 : text_printable(text + at, length - at);
		if (size)
			(void)fwrite(text + at, 1, size, stdout);
		else
			printf("\\x%02x", (unsigned char)text[at]);
	}
}

void show_patch(const char *patch, size_t length)
{
	const bool tinted = colour_is_wanted();

	for (const char *line = patch, *end; line < patch + length; line = end + 1) {
		const char *found = memchr(line, '\n', (size_t)(patch + length - line));
		const char *tint = *line == '+'	  ? "\033[32m"
				   : *line == '-' ? "\033[31m"
				   : *line == '@' ? "\033[36m"
				   : *line == ' ' ? ""
						  : "\033[1m";

		end = found ? found : patch + length;
		(void)fputs(tinted ? tint : "", stdout);
		show_text(line, (size_t)(end - line));
		(void)puts(tinted && tint[0] ? "\033[0m" : "");
	}
}

static void add_if_within(const struct project *project, const char *path, struct strings *places)
{
	AUTO_FREE char *real = realpath(path, NULL);
	const char *place = real ? real : path;

	if (path_within(place, project->dir) && place[strlen(project->dir)])
		strings_add(places, place + strlen(project->dir) + 1);
}

/* Where in the project her own git finds hooks and settings. */
static void find_her_hooks(const struct project *project, struct strings *places)
{
	AUTO_BYTES struct bytes includes = { 0 };
	struct error ignored;
	AUTO_FREE char *hooks = project->is_repository
					? git_line(project,
						   HER_GIT("rev-parse", "--path-format=absolute",
							   "--git-path", "hooks"),
						   &ignored)
					: NULL;

	if (!hooks)
		return;
	add_if_within(project, hooks, places);

	/* A hook is often a link to a script among her files. */
	AUTO_STRINGS struct strings names = { 0 };
	dir_list(AT_FDCWD, hooks, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *hook = xformat("%s/%s", hooks, names.item[i]);

		add_if_within(project, hook, places);
	}
	git_run(project,
		(struct git_call){ ARGV("config", "-z", "--type=path", "--get-regexp",
					"^include(if\\..*)?\\.path$"),
				   .place = IN_HERS, .output = &includes },
		&ignored);
	FOR_EACH_RECORD(record, &includes) {
		const char *value = strchrnul(record, '\n') + (strchr(record, '\n') != NULL);

		if (text_after(value, "../"))
			strings_add(places, value + strlen("../"));
		else if (value[0] == '/')
			add_if_within(project, value, places);
	}
}

static json_t *link_target(const struct project *project, const struct difference *one)
{
	AUTO_BYTES struct bytes target = { 0 };
	struct error ignored;

	if (one->after != MODE_LINK)
		return NULL;
	git_run(project, (struct git_call){ ARGV("cat-file", "blob", one->id), .output = &target },
		&ignored);

	AUTO_FREE char *text =
		text_escape(target.data ? target.data : "", MIN(target.size, PATH_MAX));
	return json_string(text);
}

/* A directory with a HEAD can pass for a repository, whose settings git then obeys. */
static bool is_of_a_repository(const struct project *project, const char *path)
{
	AUTO_FREE char *dir = xformat("%s/%s", project->dir, path);

	while (path_up(dir) && path_within(dir, project->dir)) {
		AUTO_FREE char *head = xformat("%s/HEAD", dir);

		if (file_exists(head))
			return true;
	}
	return text_equal(basename(path), "HEAD");
}

static json_t *describe(const struct project *project, const struct difference *one,
			const struct strings *hooks)
{
	bool runs = runs_by_itself(one->path) || is_of_a_repository(project, one->path);
	json_t *flags = json_array();

	for (size_t i = 0; i < hooks->count; i++)
		runs = runs || path_within(one->path, hooks->item[i]);

	const struct {
		bool applies;
		const char *name;
	} all[] = {
		{ runs, "runs by itself" },
		{ !one->after, "deleted" },
		{ one->before == MODE_LINK || one->after == MODE_LINK, "link" },
		{ one->after == MODE_PROGRAM && one->before != MODE_PROGRAM, "made executable" },
		{ one->before == MODE_PROGRAM && one->after == MODE_FILE, "no longer executable" },
		{ one->binary, "binary" },
		{ text_equal(basename(one->path), ".gitignore"), "ignore rules" },
	};
	for (size_t i = 0; i < COUNT(all); i++)
		if (all[i].applies)
			json_array_append_new(flags, json_string(all[i].name));
	return json_pack("{so ss so so* sI sI}", "path", json_text(one->path), "change",
			 !one->before ? "added"
			 : one->after ? "changed"
				      : "deleted",
			 "flags", flags, "target", link_target(project, one), "added",
			 (json_int_t)one->added, "removed", (json_int_t)one->removed);
}

json_t *show_describe(const struct project *project, const struct differences *all)
{
	AUTO_STRINGS struct strings hooks = { 0 };
	AUTO_JSON json_t *plain = json_array();
	json_t *list = json_array();

	find_her_hooks(project, &hooks);
	for (size_t i = 0; i < all->count; i++) {
		json_t *change = describe(project, &all->item[i], &hooks);

		json_array_append_new(
			json_array_size(json_object_get(change, "flags")) ? list : plain, change);
	}
	json_array_extend(list, plain);
	return list;
}

/* The flags come ahead of the path, which could otherwise push them out of sight. */
void show_change(const json_t *change)
{
	AUTO_FREE char *flags = xstrdup("");
	const json_t *flag;
	size_t index;

	json_array_foreach(json_object_get(change, "flags"), index, flag)
		if (!text_equal(json_string_value(flag), "deleted"))
			xappend(&flags, "[%s] ", json_string_value(flag));

	AUTO_FREE char *lines =
		xformat("+%lld -%lld", json_integer_value(json_object_get(change, "added")),
			json_integer_value(json_object_get(change, "removed")));
	print_tinted(json_array_size(json_object_get(change, "flags")) ? TINT_BAD : TINT_NONE,
		     "  %-8s %-11s %s", json_get_text(change, "change"), lines, flags);
	printf("%s%s%s\n", json_get_text(change, "path"),
	       json_object_get(change, "target") ? " -> " : "", json_get_text(change, "target"));
}

void show_paths(const char *heading, const struct strings *paths)
{
	if (paths->count)
		printf("%s\n", heading);
	for (size_t i = 0; i < paths->count; i++) {
		(void)fputs("  ", stdout);
		show_text(paths->item[i], strlen(paths->item[i]));
		putchar('\n');
	}
}
