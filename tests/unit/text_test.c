#include "jailsh/single.h"
#include "lib/base/alloc.h"
#include "lib/base/escape.h"
#include "lib/base/path.h"
#include "tests/unit/unit.h"

static char *escape(const char *text)
{
	return text_escape(text, strlen(text));
}

TEST(escaping_leaves_only_printable_text)
{
	assert_made(escape("caf\xc3\xa9 \"x\""), "caf\xc3\xa9 \"x\"");
	assert_made(escape("a\nb\t\\\r\x1b[2J\x7f"), "a\\nb\\t\\\\\\x0d\\x1b[2J\\x7f");
	/* C1's CSI, an overlong slash, a surrogate, and a cut character. */
	assert_made(escape("\xc2\x9b|\xc0\xaf|\xed\xa0\x80|\xe2\x82"),
		    "\\xc2\\x9b|\\xc0\\xaf|\\xed\\xa0\\x80|\\xe2\\x82");
}

static size_t unescape(const char *text, char *out)
{
	size_t length = 0;

	for (; *text; text++) {
		if (*text != '\\') {
			out[length++] = *text;
		} else if (*++text == 'x') {
			out[length++] = (char)strtol((char[]){ text[1], text[2], 0 }, NULL, 16);
			text += 2;
		} else {
			out[length++] = (char)(*text == 'n' ? '\n' : *text == 't' ? '\t' : *text);
		}
	}
	return length;
}

TEST(escaping_loses_nothing)
{
	static const char likely[] = "\\xn\n\0\xc3\xa9\xe2\x80\x8b\xf0\x9f";

	for (int round = 0; round < 5000; round++) {
		char bytes[12], back[sizeof(bytes)];

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = (char)(draw(2) ? DRAW(likely) : (char)draw(256));

		AUTO_FREE char *text = text_escape(bytes, sizeof(bytes));
		for (const char *c = text; *c; c++)
			assert_true((unsigned char)*c >= ' ' && *c != 0x7f);
		assert_int_equal(unescape(text, back), sizeof(bytes));
		assert_memory_equal(back, bytes, sizeof(bytes));
	}
}

TEST(a_path_is_within_whole_components_only)
{
	assert_true(path_within("/srv/a", "/srv"));
	assert_true(path_within("/srv", "/srv"));
	assert_true(path_within("/srv", "/"));
	assert_false(path_within("/srv2", "/srv"));
	assert_false(path_within("/srv", "/srv/a"));
}

static char *split(const char *command)
{
	AUTO_STRINGS struct strings words = { 0 };
	char *joined = NULL;
	struct error err;

	if (single_split(command, &words, &err) < 0)
		return xstrdup("refused");
	for (size_t i = 0; i < words.count; i++)
		xappend(&joined, "<%s>", words.item[i]);
	return joined;
}

TEST(a_single_command_is_split_as_a_shell_would_or_not_at_all)
{
	static const char *const refused[] = { "a | b", "a; b", "a $B", "a \"$B\"", "a *",
					       "a >b",	"a 'b", "a\nb", "a `b`" };

	assert_made(split(" a  'b $c' \"d \\\" \\e\" f\\ g '' "), "<a><b $c><d \" \\e><f g><>");
	assert_made(split("'it'\\''s'"), "<it's>");
	for (size_t i = 0; i < COUNT(refused); i++)
		assert_made(split(refused[i]), "refused");
}

RUN_TESTS(T(escaping_leaves_only_printable_text), T(escaping_loses_nothing),
	  T(a_path_is_within_whole_components_only),
	  T(a_single_command_is_split_as_a_shell_would_or_not_at_all))
