#include "lib/policy/http_path.h"

#include <ctype.h>
#include <fnmatch.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

#define DECODINGS_MAX 4

static int hex_value(char digit)
{
	return isdigit((unsigned char)digit) ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

bool http_decode(char *text)
{
	char *to = text;

	for (const char *from = text;; from++, to++) {
		if (from[0] == '%' && isxdigit((unsigned char)from[1]) &&
		    isxdigit((unsigned char)from[2])) {
			*to = (char)MAX(hex_value(from[1]) * 16 + hex_value(from[2]), 1);
			from += 2;
		} else if (!(*to = *from)) {
			return to != from;
		}
	}
}

static void read_plain(const char *text, struct strings *names)
{
	for (const char *at = text + 1; *at; at += *at == '/') {
		char *name = xstrndup(at, strcspn(at, "/"));

		at += strlen(name);
		http_decode(name);
		strings_take(names, name);
	}
}

static void read_cut(const char *decoded, struct strings *names)
{
	AUTO_FREE char *start = xstrndup(decoded, strcspn(decoded, "?#"));
	AUTO_STRINGS struct strings whole = { 0 };

	text_split(start, "/\\", &whole);
	for (size_t i = 0; i < whole.count; i++)
		if (whole.item[i][0] != ';')
			strings_take(names, xstrndup(whole.item[i], strcspn(whole.item[i], ";")));
}

/* Some servers also drop a name's last spaces. */
static bool has_dots(const struct strings *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->item[i];
		const size_t dots = strspn(name, ".");

		if (dots && dots <= 2 && !name[dots + strspn(name + dots, " ")])
			return true;
	}
	return false;
}

static bool is_scoped(const struct http_path *path)
{
	const struct strings *plain = &path->names[READING_PLAIN];

	if (path->names[READING_DECODED].count != plain->count + 1)
		return false;
	for (size_t i = 0; i < plain->count; i++)
		if (plain->item[i][0] == '@' && strchr(plain->item[i], '/'))
			return true;
	return false;
}

int http_path_read(const char *text, size_t length, struct http_path *path, struct error *err)
{
	AUTO_FREE char *raw = xstrndup(text, length);
	AUTO_FREE char *decoded = xstrdup(raw);

	if (raw[0] != '/' || raw[1] == '/')
		return fail(err, "a path starts with one slash");
	if (length > HTTP_TARGET_MAX)
		return fail(err, "a path has at most %d bytes", HTTP_TARGET_MAX);
	if (strpbrk(raw, " \\#?"))
		return fail(err, "a space, \\, # or ? in a path must be encoded");
	for (int round = 0; http_decode(decoded); round++)
		if (round == DECODINGS_MAX)
			return fail(err, "the path is encoded more than %d times", DECODINGS_MAX);
	for (const char *at = decoded; *at; at++)
		if ((unsigned char)*at < ' ' || *at == '\x7f')
			return fail(err, "the path has a control character");
	read_plain(raw, &path->names[READING_PLAIN]);
	text_split(decoded, "/\\", &path->names[READING_DECODED]);
	read_cut(decoded, &path->names[READING_CUT]);
	path->scoped = is_scoped(path);
	if (has_dots(&path->names[READING_DECODED]) || has_dots(&path->names[READING_CUT]))
		return fail(err, "the path has . or .. as a name, plainly or encoded");
	return 0;
}

void http_path_free(struct http_path *path)
{
	for (size_t i = 0; i < READINGS; i++)
		strings_free(&path->names[i]);
}

int http_pattern_check(const char *pattern, struct error *err)
{
	AUTO_HTTP_PATH struct http_path path = { 0 };
	const struct strings *names = &path.names[READING_DECODED];

	if (strchr(pattern, '?'))
		return fail(err, "a rule cannot look at the query; end it before the ?");
	if (http_path_read(pattern, strlen(pattern), &path, err) < 0)
		return fail_within(err, "\"%.60s\"", pattern);
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->item[i];

		if (strpbrk(name, "[{?") || name[0] == ':' ||
		    (strstr(name, "**") && !text_equal(name, "**")))
			return fail(err,
				    "\"%.60s\" is not a pattern; write * for a name or a part of "
				    "one, and /** for any number of names",
				    pattern);
	}
	return 0;
}

static bool matches(const struct strings *pattern, const struct strings *names, int flags)
{
	size_t at = 0, star = SIZE_MAX, resume = 0;

	for (size_t next = 0; next < names->count;) {
		if (at < pattern->count && text_equal(pattern->item[at], "**")) {
			star = at++;
			resume = next;
		} else if (at < pattern->count && fnmatch(pattern->item[at], names->item[next],
							  flags | FNM_NOESCAPE) == 0) {
			at++;
			next++;
		} else if (star != SIZE_MAX) {
			at = star + 1;
			next = ++resume;
		} else {
			return false;
		}
	}
	while (at < pattern->count && text_equal(pattern->item[at], "**"))
		at++;
	return at == pattern->count;
}

/* A bit for each reading that matches. */
static unsigned match_readings(const struct http_path *path, const char *pattern, int flags)
{
	AUTO_HTTP_PATH struct http_path wanted = { 0 };
	struct error ignored;
	unsigned found = 0;

	if (http_path_read(pattern, strlen(pattern), &wanted, &ignored) < 0)
		return 0;
	for (unsigned i = 0; i < READINGS; i++)
		found |= (unsigned)matches(&wanted.names[i], &path->names[i], flags) << i;
	return found;
}

bool http_path_within(const struct http_path *path, const char *pattern)
{
	const unsigned excused = path->scoped && strchr(pattern, '@') ? 1U << READING_PLAIN : 0;

	return (match_readings(path, pattern, 0) | excused) == (1U << READINGS) - 1;
}

bool http_path_touches(const struct http_path *path, const char *pattern)
{
	return match_readings(path, pattern, FNM_CASEFOLD);
}
