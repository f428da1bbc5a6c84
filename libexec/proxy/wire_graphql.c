/*
 * This is no parser, so it cannot disagree with the server's about where a string ends. A name has
 * no escapes, and each of a forge's mutations is written NAME(input: ...). So every such place in
 * the text, strings included, must have a harmless name.
 */
#include "libexec/proxy/wire_graphql.h"

#include <ctype.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"

#define IGNORED " \t\r\n,"

static bool is_in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

static const char *skip_back(const char *start, const char *at)
{
	while (at > start && strchr(IGNORED, at[-1]))
		at--;
	return at;
}

/* `at` is where the word "input" starts. */
static bool follows_harmless(const char *query, const char *at, const struct strings *harmless)
{
	at = skip_back(query, at);
	if (at == query || at[-1] != '(')
		return at > query && at[-1] == '$';

	const char *end = skip_back(query, at - 1), *name = end;
	while (name > query && is_in_name(name[-1]))
		name--;

	AUTO_FREE char *field = xstrndup(name, (size_t)(end - name));
	return text_among(field, (const char *const *)harmless->item, harmless->count);
}

static bool has_only_harmless(const char *query, const char *mutations)
{
	AUTO_STRINGS struct strings harmless = { 0 };

	text_split(mutations, " ", &harmless);
	/* A comment or an unusual space could stand between a name and its argument. */
	for (const char *at = query; *at; at++)
		if (*at == '#' || !(isgraph((unsigned char)*at) || strchr(IGNORED, *at)))
			return false;
	for (const char *at = query; (at = strstr(at, "input")); at++) {
		const char *after = at + strlen("input");

		if ((at == query || !is_in_name(at[-1])) && after[strspn(after, IGNORED)] == ':' &&
		    !follows_harmless(query, at, &harmless))
			return false;
	}
	return harmless.count;
}

bool wire_graphql_is_harmless(const char *body, size_t length, const char *mutations)
{
	AUTO_JSON json_t *request = json_loadb(body, length, JSON_REJECT_DUPLICATES, NULL);
	const json_t *unused;
	const char *query;

	if (json_unpack(request, "{ss s?o s?o !}", "query", &query, "variables", &unused,
			"operationName", &unused) < 0)
		return false;
	return !strstr(query, "mutation") || has_only_harmless(query, mutations);
}
