#include "lib/policy/credential_values.h"

#include <ctype.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/layout.h"
#include "lib/base/letters.h"
#include "lib/base/text.h"
#include "lib/policy/http_path.h"
#include "lib/policy/ini.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/policy/services.h"
#include "lib/policy/value_types.h"
#include "lib/policy/variables.h"

static int parse_name(const char *text, struct value *value, struct error *err)
{
	value->text = text_lower(text);
	if (strlen(text) >= ACCOUNT_NAME_MAX ||
	    value->text[strspn(value->text, "abcdefghijklmnopqrstuvwxyz0123456789._-")])
		return fail(err, "a credential's name has up to %d letters, digits and . _ -",
			    ACCOUNT_NAME_MAX - 1);
	return 0;
}

static int parse_service(const char *text, struct value *value, struct error *err)
{
	AUTO_FREE char *all = NULL;

	value->text = text_lower(text);
	for (const struct service *each = services; each->name; each++)
		xappend(&all, " %s", each->name);
	return service_find(text) ? 0
				  : fail(err, "\"%.60s\" is not known; choose from:%s", text, all);
}

static int parse_host(const char *text, struct value *value, struct error *err)
{
	const char *start = text + (strncasecmp(text, "https://", 8) == 0 ? 8 : 0);
	const size_t length = strcspn(start, "/");
	AUTO_FREE char *target =
		xformat("%.*s%s", (int)length, start, memchr(start, ':', length) ? "" : ":443");
	struct net_rule rule;

	/* The text is not repeated, since it may hold a password. */
	if ((start[length] && start[length + 1]) || net_target_parse(target, &rule, err) < 0 ||
	    rule.match != MATCH_NAME)
		return fail(err, "write the name of one HTTPS server, such as api.example.org:443, "
				 "without a wildcard, an address or a path");
	value->text = net_rule_format(&rule);
	return 0;
}

/* No error repeats the text, in case the secret itself was written there. */
static int parse_header(const char *text, struct value *value, struct error *err)
{
	static const char *const framing[] = { "host",	  "content-length", "transfer-encoding",
					       "upgrade", "connection",	    "te" };
	AUTO_FREE char *name = xstrndup(text, strspn(text, HTTP_TOKEN));
	AUTO_FREE char *lower = text_lower(name);
	const char *colon = text + strlen(name) + strspn(text + strlen(name), " \t");
	const char *place = strstr(colon, "{}");

	if (!name[0] || *colon != ':' || !place || strstr(place + 2, "{}") ||
	    !text_is_printable(colon + 1 + strspn(colon + 1, " \t")))
		return fail(err, "write one like Authorization: Bearer {}, with {} for the value");
	if (text_among(lower, framing, COUNT(framing)))
		return fail(err, "%s cannot carry a credential", name);
	value->text = xformat("%s: %s", name, colon + 1 + strspn(colon + 1, " \t"));
	return 0;
}

static int parse_basic_user(const char *text, struct value *value, struct error *err)
{
	if (strchr(text, ':') || !text_is_printable(text))
		return fail(err, "write the user's name alone; file or command gives the password");
	value->text = xstrdup(text);
	return 0;
}

static int parse_source(const char *text, struct value *value, struct error *err)
{
	if (parse_path(text, value, err) < 0)
		return fail(err, "write an absolute path; a command takes no arguments");
	return 0;
}

static int parse_variable(const char *text, struct value *value, struct error *err)
{
	if (text[variable_name_length(text)])
		return fail(err, "write a name alone, such as TRACKER_TOKEN");
	value->text = xstrdup(text);
	return 0;
}

/* Takes that word off the end of a rule, if it is there. */
static bool take_last(struct strings *words, const char *word)
{
	if (words->count < 3 || strcasecmp(words->item[words->count - 1], word) != 0)
		return false;
	free(words->item[--words->count]);
	words->item[words->count] = NULL;
	return true;
}

static int parse_http_rule(const char *text, struct value *value, struct error *err)
{
	static const char *const methods[] = {
		"*",	  "GET",     "HEAD",	 "POST",      "PUT",	"PATCH",
		"DELETE", "OPTIONS", "PROPFIND", "PROPPATCH", "MKCOL",	"COPY",
		"MOVE",	  "LOCK",    "UNLOCK",	 "REPORT",    "SEARCH", "PURGE",
	};
	AUTO_STRINGS struct strings words = { 0 };

	if (ini_split(text, &words, err) < 0)
		return -1;

	const bool asks = take_last(&words, "ask");
	if (words.count != 2)
		return fail(err, "write METHOD PATTERN or METHOD PATTERN ask, one a line, such as "
				 "GET /issues/**");
	for (char *at = words.item[0]; *at; at++)
		*at = (char)toupper((unsigned char)*at);
	if (!text_among(words.item[0], methods, COUNT(methods)))
		return fail(err, "\"%.60s\" is not a method; write one like GET, or * for any",
			    words.item[0]);
	if (http_pattern_check(words.item[1], err) < 0)
		return -1;
	value->text = xformat("%s %s%s", words.item[0], words.item[1], asks ? " ask" : "");
	return 0;
}

bool ref_is_valid(const char *name, bool wild)
{
	const char *rest = text_after(name, "refs/");

	return rest && rest[0] && text_is_printable(name) &&
	       !strpbrk(name, wild ? " ~^:?[\\" : " ~^:?[\\*") && !strstr(name, "..") &&
	       !strstr(name, "//") && !strstr(name, "/.") && !strstr(name, "@{") &&
	       !strchr("/.", rest[strlen(rest) - 1]);
}

static int parse_push_rule(const char *text, struct value *value, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };

	if (ini_split(text, &words, err) < 0)
		return -1;

	bool asks = take_last(&words, "ask");
	const bool deletes = take_last(&words, "delete");
	asks = asks || take_last(&words, "ask");
	if (words.count != 2 || strchr(words.item[0], ':'))
		return fail(err,
			    "write the repository's path and a pattern of refs, one a line, such "
			    "as /acme/app.git refs/heads/agent/*; delete and ask may follow");

	AUTO_FREE char *path = xformat("%s%s", words.item[0][0] == '/' ? "" : "/", words.item[0]);
	AUTO_FREE char *ref = xformat(
		"%s%s", text_after(words.item[1], "refs/") ? "" : "refs/heads/", words.item[1]);
	if (http_pattern_check(path, err) < 0)
		return -1;
	if (!ref_is_valid(ref, true))
		return fail(err,
			    "\"%.60s\" is not a pattern of refs; write one like refs/heads/agent/*",
			    words.item[1]);
	value->text = xformat("%s %s%s%s", path, ref, deletes ? " delete" : "", asks ? " ask" : "");
	return 0;
}

static char *trimmed(const char *line)
{
	const char *start = line + strspn(line, " \t");
	size_t length = strlen(start);

	while (length && strchr(" \t", start[length - 1]))
		length--;
	return xstrndup(start, length);
}

char *credential_value_parse(const char *text, uint64_t *seconds, struct error *err)
{
	const char *unmarked = text_after(text, "\xef\xbb\xbf");
	AUTO_STRINGS struct strings raw = { 0 }, lines = { 0 };
	size_t length = 0;

	text_split(unmarked ? unmarked : text, "\r\n", &raw);
	for (size_t i = 0; i < raw.count; i++)
		if (raw.item[i][strspn(raw.item[i], " \t")])
			strings_take(&lines, trimmed(raw.item[i]));
	while (lines.count && lines.item[0][length] >= ' ' && lines.item[0][length] <= '~')
		length++;
	if (length < VALUE_LEAST || length > VALUE_MOST || lines.item[0][length])
		fail(err, "a value has %d to %d characters of plain ASCII", VALUE_LEAST,
		     VALUE_MOST);
	else if (lines.count > 1 && !seconds)
		fail(err, "the file must have the value alone, on one line");
	else if (lines.count > 2 ||
		 (lines.count == 2 && (lines.item[1][strspn(lines.item[1], "0123456789")] ||
				       !text_number(lines.item[1], seconds) || !*seconds)))
		fail(err, "the command must print the value, and then at most a line with the "
			  "number of seconds for which it is good");
	else
		return xstrdup(lines.item[0]);
	return NULL;
}

const struct value_type credential_type = { .parse_word = parse_name };
const struct value_type service_type = { .parse_word = parse_service };
const struct value_type credential_host_type = { .parse_word = parse_host };
const struct value_type header_type = { .parse_word = parse_header, .has_words = true };
const struct value_type basic_user_type = { .parse_word = parse_basic_user };
const struct value_type source_type = { .parse_word = parse_source };
const struct value_type variable_type = { .parse_word = parse_variable };
const struct value_type http_rule_type = { .parse_word = parse_http_rule };
const struct value_type push_rule_type = { .parse_word = parse_push_rule };
