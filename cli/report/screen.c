#include "cli/report/screen.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/common/colour.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

#define LABEL_WIDTH 13
#define TEXT_WIDTH 66
#define SCREEN_LINES 40
#define SECTION_LINES_MAX 8

/* The values of these fields, with spaces between them. Allocated. */
static char *join(const json_t *item, const char *const *fields)
{
	char *text = xstrdup("");
	const json_t *word;
	size_t index;

	for (; *fields; fields++) {
		const json_t *value = json_object_get(item, *fields);
		AUTO_FREE char *other = json_is_object(value) || json_is_integer(value)
						? json_dumps(value, JSON_ENCODE_ANY)
						: NULL;

		if (other || json_is_string(value))
			xappend(&text, "%s%s", text[0] ? " " : "",
				other ? other : json_string_value(value));
		json_array_foreach(value, index, word)
			xappend(&text, "%s%s", text[0] ? " " : "",
				json_is_string(word) ? json_string_value(word) : "");
	}
	return text;
}

#define JOIN(item, ...) join(item, (const char *const[]){ __VA_ARGS__, NULL })

static char *show_fields(const json_t *item)
{
	return JOIN(item, "event", "rule", "act", "kind", "what", "limit", "credential", "method",
		    "host", "request", "tool", "admin", "words", "arguments", "path", "to",
		    "process", "counts");
}

static char *show_with_reason(const json_t *item)
{
	char *text = show_fields(item);

	if (json_get_text(item, "reason")[0])
		xappend(&text, " (%s)", json_get_text(item, "reason"));
	return text;
}

static char *show_push(const json_t *item)
{
	return JOIN(item, "host", "refs", "path");
}

static char *show_command(const json_t *item)
{
	const json_t *signal = json_object_get(item, "signal"),
		     *status = json_object_get(item, "status");
	const json_t *command = json_object_get(item, "command");
	char *text =
		signal || status
			? xformat("%s %lld: ", signal ? "signal" : "status",
				  json_integer_value(signal ? signal : status))
			: xstrdup(json_is_true(json_object_get(item, "sudo")) ? "as root: " : "");

	xappend(&text, "%s",
		json_is_string(command) ? json_string_value(command)
		: command		? "(a shell)"
					: "(an earlier command)");
	return text;
}

static char *show_grant(const json_t *item)
{
	const char *approver = json_get_text(item, "approver");

	return xformat("%s, by %s", json_get_text(item, "grant"),
		       approver[0] ? approver : "itself");
}

static char *show_login(const json_t *item)
{
	AUTO_FREE char *names = JOIN(item, "comment", "key_id");

	if (text_equal(json_get_text(item, "service"), PAM_RUN_SERVICE))
		return xstrdup("agentjail run");
	return xformat("%s from %s",
		       names[0]			       ? names
		       : json_get_text(item, "key")[0] ? json_get_text(item, "key")
						       : "no key",
		       json_get_text(item, "source"));
}

static char *show_program(const json_t *item)
{
	const char *name = basename(json_get_text(item, "path"));

	return xstrdup(name[0] ? name : "(a descriptor)");
}

static char *show_host(const json_t *item)
{
	AUTO_FREE char *sent = format_size(json_get_quantity(item, "sent"));
	AUTO_FREE char *received = format_size(json_get_quantity(item, "received"));

	return xformat("%s sent, %s received: %s:%" PRIu64, sent, received,
		       json_get_text(item, "name"), json_get_quantity(item, "port"));
}

static char *show_file(const json_t *item)
{
	return xformat("%s%s", json_get_text(item, "path"),
		       text_equal(json_get_text(item, "change"), "directory") ? "/" : "");
}

static char *show_place(const json_t *place)
{
	return xstrdup(json_string_value(place));
}

static const struct section {
	const char *name, *label;
	enum tint tint;
	bool packed; /* several on a line */
	char *(*show)(const json_t *item);
	const char *only; /* a field that must be true */
	const char *rank; /* the field by which the largest come first. Otherwise the newest do */
} sections[] = {
	{ "alerts", "Alerts", TINT_BAD, .show = show_with_reason },
	{ "unlogged", "Not logged", TINT_BAD, .show = show_fields },
	{ "files", "Self-running", TINT_BAD, true, show_file, .only = "runs_by_itself" },
	{ "denials", "Denied", TINT_NOTABLE, .show = show_with_reason },
	{ "limits", "Limits hit", TINT_NOTABLE, true, .show = show_fields },
	{ "pushes", "Pushes", TINT_NOTABLE, .show = show_push },
	{ "deletions", "Deletions", TINT_NOTABLE, .show = show_fields },
	{ "failures", "Failed", TINT_NOTABLE, .show = show_command },
	{ "files_incomplete", "Not searched", TINT_NOTABLE, true, .show = show_place },
	{ "requests", "Requests", TINT_HEADING, true, .show = show_fields },
	{ "grants", "Grants", TINT_HEADING, .show = show_grant },
	{ "logins", "Logins", TINT_HEADING, .show = show_login },
	{ "commands", "Commands", TINT_HEADING, .show = show_command },
	{ "programs", "Programs", TINT_HEADING, true, show_program, .rank = "count" },
	{ "tools", "Tools", TINT_HEADING, true, .show = show_fields },
	{ "files", "Files changed", TINT_HEADING, true, .show = show_file },
	{ "transfers", "Transfers", TINT_HEADING, .show = show_fields },
	{ "hosts", "Hosts", TINT_HEADING, .show = show_host, .rank = "sent" },
	{ "credentials", "Credentials", TINT_HEADING, .show = show_fields },
	{ "actions", "By people", TINT_HEADING, .show = show_fields },
};

/* Cuts it to `most` columns, and returns how many it may take. Nothing of a damaged log is trusted.
 */
static size_t fit(char *text, size_t most)
{
	size_t width = 0, at = 0, cut = 0;

	while (text[at]) {
		const size_t size = text_printable(text + at, strlen(text + at));

		text[at] = (char)(size ? text[at] : '?');
		cut = width + strlen("...") <= most ? at : cut;
		width += size > 2 ? 2 : 1;
		at += size ? size : 1;
		if (width > most && strlen(text + cut) >= strlen("...")) {
			memcpy(text + cut, "...", sizeof("..."));
			return most;
		}
	}
	return width;
}

/* One commit changes dozens of these. */
static bool is_change_in_git_dir(const json_t *item)
{
	return strstr(json_get_text(item, "path"), "/.git/") && json_object_get(item, "change");
}

static int by_rank(const void *left, const void *right, void *field)
{
	const json_t *a = *(const json_t *const *)left, *b = *(const json_t *const *)right;
	const uint64_t first = field ? json_get_quantity(a, field) : 0,
		       second = field ? json_get_quantity(b, field) : 0;

	if (is_change_in_git_dir(a) != is_change_in_git_dir(b))
		return is_change_in_git_dir(a) - is_change_in_git_dir(b);
	return first != second ? (first < second) - (first > second)
			       : strcmp(json_get_text(b, "last"), json_get_text(a, "last"));
}

/* Allocated. */
static const json_t **choose(const json_t *report, const struct section *section, size_t *count)
{
	const json_t *list = json_object_get(report, section->name), *item;
	const json_t **items = xcalloc(json_array_size(list) + 1, sizeof(json_t *));
	size_t index;

	*count = 0;
	json_array_foreach(list, index, item)
		if (!section->only || json_is_true(json_object_get(item, section->only)))
			items[(*count)++] = item;
	qsort_r(items, *count, sizeof(json_t *), by_rank, (void *)section->rank);
	return items;
}

/* With its count. The agent's home is written "~". Allocated. */
static char *item_text(const struct section *section, const json_t *item, const char *home,
		       size_t *width)
{
	AUTO_FREE char *shown = section->show(item);
	const uint64_t count = json_get_quantity(item, "count");
	AUTO_FREE char *times =
		count > 1 && count != UNLIMITED ? xformat(" (%" PRIu64 "x)", count) : xstrdup("");
	char *text =
		text_after(shown, home) ? xformat("~/%s", text_after(shown, home)) : xstrdup(shown);

	*width = fit(text, TEXT_WIDTH - 1 - strlen(times)) + strlen(times);
	xappend(&text, "%s", times);
	return text;
}

/* Adds at most `most` lines, and one that says how many items are left out. */
static void lay_out(const json_t *report, const struct section *section, size_t most,
		    struct strings *lines)
{
	AUTO_FREE char *home = xformat("%s/%s/", JAIL_HOMES, json_get_text(report, "account"));
	size_t count, used = 0, width;
	AUTO_FREE const json_t **items = choose(report, section, &count);

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *text = item_text(section, items[i], home, &width);

		if (section->packed && lines->count && used + strlen(", ") + width <= TEXT_WIDTH) {
			xappend(&lines->item[lines->count - 1], ", %s", text);
			used += strlen(", ") + width;
		} else if (lines->count < most || i + 1 == count) {
			strings_add(lines, text);
			used = width;
		} else {
			strings_take(lines, xformat("and %zu more", count - i));
			return;
		}
	}
}

static size_t count_lines(const json_t *report, size_t most)
{
	size_t total = 0;

	for (size_t i = 0; i < COUNT(sections); i++) {
		AUTO_STRINGS struct strings lines = { 0 };

		lay_out(report, &sections[i], most, &lines);
		total += lines.count;
	}
	return total;
}

void screen_print(const json_t *report)
{
	size_t most = SECTION_LINES_MAX, total;

	while ((total = count_lines(report, most)) > SCREEN_LINES && most > 1)
		most /= 2;
	printf("%s %s from %.19s to %.19s UTC\n", json_get_text(report, "account"),
	       total ? "did this" : "did nothing", json_get_text(report, "since"),
	       json_get_text(report, "until"));
	for (size_t i = 0; i < COUNT(sections); i++) {
		AUTO_STRINGS struct strings lines = { 0 };

		lay_out(report, &sections[i], most, &lines);
		for (size_t j = 0; j < lines.count; j++) {
			print_tinted(j ? TINT_NONE : sections[i].tint, "%-*s", LABEL_WIDTH,
				     j ? "" : sections[i].label);
			printf(" %s\n", lines.item[j]);
		}
	}
}
