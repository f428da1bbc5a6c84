/* The small parsers of one value or one line. What each accepts survives the way back. */
#include "jailsh/single.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/quantity.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/quote.h"
#include "lib/base/scrub.h"
#include "lib/base/text.h"
#include "lib/policy/alert.h"
#include "lib/policy/login_key.h"
#include "lib/store/account.h"
#include "tests/fuzz/support/fuzz.h"

static void quantity(const char *text, size_t size)
{
	static const struct {
		int (*parse)(const char *text, uint64_t *number, struct error *err);
		char *(*format)(uint64_t number);
		bool rounds;
	} kinds[] = {
		{ parse_size, format_size, true },	    { parse_rate, format_rate, true },
		{ parse_percent, format_percent, false },   { parse_count, format_count, false },
		{ parse_duration, format_duration, false },
	};
	struct error err;
	uint64_t number, again;

	(void)size;
	for (size_t i = 0; i < COUNT(kinds); i++) {
		if (kinds[i].parse(text, &number, &err) < 0)
			continue;

		AUTO_FREE char *shown = kinds[i].format(number);
		const uint64_t slack = kinds[i].rounds ? number / 19 : 0;
		REQUIRE(number != UNLIMITED && kinds[i].parse(shown, &again, &err) == 0);
		REQUIRE(again >= number - slack && again <= number + slack);
	}
	if (strchr(text, '%') && parse_size_of(text, 24 * GIB, &number, &err) == 0)
		REQUIRE(number <= 24 * GIB);
}

static void alert(const char *text, size_t size)
{
	struct value normal = { 0 };
	struct alert first, second;
	struct error err;

	(void)size;
	if (alert_parse(text, &first, &err) < 0)
		return;
	REQUIRE(parse_alert(text, &normal, &err) == 0 &&
		alert_parse(normal.text, &second, &err) == 0);
	REQUIRE(first.kind == second.kind && first.count == second.count &&
		first.seconds == second.seconds && first.action == second.action);
	free(normal.text);
}

static void require_means(const char *escaped, const char *bytes, size_t size)
{
	REQUIRE(text_is_printable(escaped));
	for (size_t i = 0; i < size; i++) {
		char c = *escaped++;

		if (c == '\\' && *escaped == 'x') {
			c = (char)strtoul((char[]){ escaped[1], escaped[2], 0 }, NULL, 16);
			escaped += 3;
		} else if (c == '\\') {
			c = *escaped++;
			c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c);
		}
		REQUIRE(c == bytes[i]);
	}
	REQUIRE(!*escaped);
}

static void escape(const char *bytes, size_t size)
{
	AUTO_FREE char *escaped = text_escape(bytes, size);
	AUTO_FREE char *word = text_escape_word(bytes);

	require_means(escaped, bytes, size);
	require_means(word, bytes, strlen(bytes));
	REQUIRE(!strchr(word, ' '));
}

/* Any text, once quoted, is one word again. */
static void command(const char *text, size_t size)
{
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_STRINGS struct strings one = { 0 };
	AUTO_FREE char *quoted = text_shell_word(text);
	struct error err;

	(void)size;
	if (single_split(text, &words, &err) == 0 && !strpbrk(text, "'\"\\"))
		REQUIRE(!strpbrk(text, "|&;<>()$`*?[\n"));
	REQUIRE(single_split(quoted, &one, &err) == 0 && one.count == 1);
	REQUIRE(text_equal(one.item[0], text));
}

static void path(const char *text, size_t size)
{
	struct error err;
	AUTO_FREE char *normal = path_normalise(text, &err);

	(void)size;
	if (account_check_name(text, &err) == 0)
		REQUIRE(!strpbrk(text, "/: \n") && !strchr(".-", text[0]));
	if (!normal)
		return;

	AUTO_FREE char *closed = xformat("%s/", normal[1] ? normal : "");
	AUTO_FREE char *parent = xstrdup(normal);
	REQUIRE(!strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../"));
	while (path_up(parent))
		REQUIRE(path_within(normal, parent) && !path_within(parent, normal));
	REQUIRE(text_equal(parent, "/"));
}

static void login_key(const char *text, size_t size)
{
	AUTO_LOGIN_KEY struct login_key who = { 0 };
	struct error err;

	(void)size;
	if (login_key_parse(text, &who, &err) < 0 || !who.key)
		return;

	AUTO_FREE char *fingerprint = login_key_fingerprint(&who);
	REQUIRE(text_is_printable(who.key) && text_after(who.identity, who.key));
	REQUIRE(!who.key_id || text_is_printable(who.key_id));
	REQUIRE(!fingerprint || strlen(fingerprint) == strlen("SHA256:") + 43);
}

/* No line is added, and no comment is left. */
static void settings(const char *text, size_t size)
{
	AUTO_FREE char *kept = settings_scrub(text);
	AUTO_STRINGS struct strings lines = { 0 };

	REQUIRE(strlen(kept) <= size + 1);
	text_split(kept, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++)
		REQUIRE(lines.item[i][strspn(lines.item[i], " \t")] != '#');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct parser parsers[] = {
		{ 'q', quantity }, { 'a', alert },     { 'e', escape },	  { 's', command },
		{ 'p', path },	   { 'c', login_key }, { 'm', settings },
	};

	return dispatch(parsers, COUNT(parsers), data, size);
}
