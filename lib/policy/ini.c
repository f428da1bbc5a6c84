/*
 * inih parses each KEY = VALUE line. This file does what inih gets wrong, each time in silence:
 *
 * - It joins an indented line to the one before, knows no CR as a line end, and drops what follows
 *   a NUL. So lines are split and checked here.
 * - It knows no quotes, and no # after a value. So comments are cut here.
 * - It cuts a header at 49 bytes, ignores text after it, and never reports a section without keys.
 *   So headers are read here.
 * - It cuts a line at 199 bytes and a value at " ;". So the rest of such a value is added here.
 */
#include "lib/policy/ini.h"

#include <ini.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"

#define BLANKS " \t"
#define SEPARATORS BLANKS ","
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define INIH_LINE_MAX (INI_MAX_LINE - 3)

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static char *trim(char *text)
{
	size_t length = strlen(text);

	while (length && is_blank(text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, BLANKS);
}

/*
 * Copies the part of a line before its comment. A quote opens only at the start of a word, so that
 * an apostrophe in a path or a comment is just that.
 */
static int copy_content(char *out, const char *in, const char *end, struct error *err)
{
	char quote = 0, previous = ' ';

	while (in < end) {
		const size_t left = (size_t)(end - in);
		const size_t size = *in == '\t' ? 1 : text_printable(in, left);

		if (!quote && (*in == '#' || *in == ';') && (is_blank(previous) || previous == ']'))
			break;
		if (size == 0)
			return fail(err,
				    "the byte 0x%02x is not printable text; retype the line, and "
				    "save the file as UTF-8",
				    (unsigned char)*in);
		if (!quote && size == 2 && memcmp(in, NO_BREAK_SPACE, size) == 0) {
			*out++ = previous = ' ';
			in += size;
			continue;
		}
		if (*in == quote)
			quote = 0;
		else if (!quote && is_quote(*in) && strchr(SEPARATORS "=:", previous))
			quote = *in;
		previous = *in;
		out = mempcpy(out, in, size);
		in += size;
	}
	return quote ? fail(err, "the quote %c is not closed; add one at the end of the word",
			    quote)
		     : 0;
}

static int read_header(char *text, unsigned line, const struct ini_sink *sink, struct error *err)
{
	char *close = strchr(text, ']');

	if (!close)
		return fail(err, "the header is not closed; add ] at its end");
	if (close[1])
		return fail(err, "text follows the header; put it on a line of its own");
	*close = '\0';
	return sink->header(sink->context, trim(text + 1), line, err);
}

struct pair {
	char *key, *value;
};

static int keep_pair(void *pair, const char *section, const char *key, const char *value)
{
	(void)section;
	if (value)
		*(struct pair *)pair = (struct pair){ xstrdup(key), xstrdup(value) };
	return 1;
}

static int read_pair(const char *text, unsigned line, const struct ini_sink *sink,
		     struct error *err)
{
	size_t fits = MIN(strcspn(text, ";"), INIH_LINE_MAX);
	struct pair pair = { 0 };

	while (fits && is_blank(text[fits - 1]))
		fits--;

	AUTO_FREE char *start = xstrndup(text, fits);
	if (ini_parse_string(start, keep_pair, &pair) != 0 || !pair.key)
		return fail(err,
			    "\"%.60s\" is not KEY = VALUE; a list goes on by repeating its key",
			    text);

	AUTO_FREE char *key = pair.key;
	AUTO_FREE char *value = pair.value;
	xappend(&value, "%s", text + fits);
	return sink->pair(sink->context, key, trim(value), line, err);
}

static int read_line(const char *name, unsigned line, const char *start, size_t length,
		     const struct ini_sink *sink, struct error *err)
{
	if (length > INI_LINE_MAX)
		return fail(err, "the line is longer than %zu bytes; repeat the key instead",
			    INI_LINE_MAX);
	if (memchr(start, '\0', length))
		return fail(err, "the line has a NUL byte; save the file as UTF-8");

	AUTO_FREE char *whole = xstrndup(start, length);
	AUTO_FREE char *content = xcalloc(length + 1, 1);
	/* On any line, since files that were joined have one in the middle. */
	const char *unmarked = text_after(whole, BYTE_ORDER_MARK);
	const char *written = unmarked ? unmarked : whole;

	if (copy_content(content, written, whole + length, err) == 0) {
		char *text = trim(content);

		if (text[0] == '[')
			return read_header(text, line, sink, err);
		if (!text[0] || read_pair(text, line, sink, err) == 0)
			return 0;
	}

	struct error placed = *err;
	error_prefix(&placed, "%s:%u", name, line);
	return sink->mistake(sink->context, written, &placed);
}

int ini_read(const char *name, const char *data, size_t length, const struct ini_sink *sink,
	     struct error *err)
{
	const char *const end = data + length;

	for (unsigned line = 1; data < end; line++) {
		const char *stop = data;

		while (stop < end && *stop != '\n' && *stop != '\r')
			stop++;
		if (read_line(name, line, data, (size_t)(stop - data), sink, err) < 0)
			return fail_within(err, "%s:%u", name, line);
		data = stop + (stop < end) + (stop + 1 < end && stop[0] == '\r' && stop[1] == '\n');
	}
	return 0;
}

int ini_split(const char *value, struct strings *items, struct error *err)
{
	while (*(value += strspn(value, SEPARATORS))) {
		const bool quoted = is_quote(*value);
		const char *start = value + quoted;
		const char *stop =
			quoted ? strchr(start, *value) : start + strcspn(start, SEPARATORS);

		if (!stop || (quoted && stop[1] && !strchr(SEPARATORS, stop[1])))
			return fail(err,
				    "%.60s is only partly quoted; put the quotes around it all",
				    value);
		strings_take(items, xstrndup(start, (size_t)(stop - start)));
		value = stop + quoted;
	}
	return 0;
}

char *ini_unquote(const char *value)
{
	const size_t length = strlen(value);

	if (length >= 2 && is_quote(value[0]) && strchr(value + 1, value[0]) == value + length - 1)
		return xstrndup(value + 1, length - 2);
	return xstrdup(value);
}
