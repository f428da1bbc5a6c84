/*
 * inih recognises pairs and finds their keys. On its own it would also, and silently, cut long
 * lines and headers, join indented lines and drop what follows a NUL. So it is fed one checked and
 * trimmed line at a time, and values and headers are taken from our full copy of that line.
 */
#include "lib/policy/ini.h"

#include <ini.h>

#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"

#define BLANKS " \t"
#define SEPARATORS BLANKS ","
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
	const char *name;
	const char *start, *stop; /* the current line, as written */
	const char *next, *end;
	const struct ini_sink *sink;
	struct error *err;
	char *text; /* the current line */
	unsigned line;
	bool awaiting_pair;
	bool skipped; /* some line, for which inih may report an error at the end */
	bool failed;
};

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

/* Offers the sink the current line's mistake. */
static int skip_line(struct reader *reader)
{
	AUTO_FREE char *written = xstrndup(reader->start, (size_t)(reader->stop - reader->start));
	struct error placed = *reader->err;

	error_prefix(&placed, "%s:%u", reader->name, reader->line);
	reader->text[0] = '\0';
	reader->awaiting_pair = false;
	reader->skipped = true;
	return reader->sink->mistake(reader->sink->context, written, &placed);
}

/* Moves reader->text to the next line. LF, CRLF and CR each end one. */
static int advance(struct reader *reader)
{
	const char *start = reader->next, *stop = start;

	reader->line++;
	while (stop < reader->end && *stop != '\n' && *stop != '\r')
		stop++;
	reader->next = stop + (stop < reader->end);
	if (reader->next < reader->end && *stop == '\r' && *reader->next == '\n')
		reader->next++;

	const size_t length = (size_t)(stop - start);
	if (length > INI_LINE_MAX)
		return fail(reader->err,
			    "the line is longer than %zu bytes; repeat the key instead",
			    INI_LINE_MAX);
	if (memchr(start, '\0', length))
		return fail(reader->err, "the line has a NUL byte; save the file as UTF-8");
	/* Joined files have one in the middle. */
	if (length >= 3 && memcmp(start, BYTE_ORDER_MARK, 3) == 0)
		start += 3;

	AUTO_FREE char *content = xcalloc(length + 1, 1);
	const int copied = copy_content(content, start, stop, reader->err);

	reader->start = start;
	reader->stop = stop;
	free(reader->text);
	reader->text = xstrdup(trim(content));
	return copied < 0 ? skip_line(reader) : 0;
}

static int pass_header(struct reader *reader)
{
	char *close = strchr(reader->text, ']');

	if (!close)
		return fail(reader->err, "the header is not closed; add ] at its end");
	if (close[1])
		return fail(reader->err, "text follows the header; put it on a line of its own");
	*close = '\0';
	return reader->sink->header(reader->sink->context, trim(reader->text + 1), reader->line,
				    reader->err);
}

static int next_pair(struct reader *reader)
{
	if (reader->awaiting_pair) {
		fail(reader->err,
		     "\"%.60s\" is not KEY = VALUE; a list goes on by repeating its key",
		     reader->text);
		if (skip_line(reader) < 0)
			return -1;
	}
	while (reader->next < reader->end) {
		if (advance(reader) < 0)
			return -1;
		if (reader->text[0] == '[') {
			if (pass_header(reader) < 0)
				return -1;
		} else if (reader->text[0]) {
			reader->awaiting_pair = true;
			break;
		}
	}
	return 0;
}

static char *feed_inih(char *buffer, int size, void *stream)
{
	struct reader *reader = stream;

	reader->failed = reader->failed || next_pair(reader) < 0;
	if (reader->failed || !reader->awaiting_pair)
		return NULL;
	/* A full buffer would make inih ask for the rest of the line. */
	text_copy(buffer, (size_t)size - 2, reader->text);
	return buffer;
}

static int pass_pair(void *user, const char *section, const char *key, const char *cut_value)
{
	struct reader *reader = user;
	char *separator = strpbrk(reader->text, "=:");

	(void)section;
	if (!separator || !cut_value)
		return 0;
	reader->awaiting_pair = false;
	reader->failed = reader->sink->pair(reader->sink->context, key, trim(separator + 1),
					    reader->line, reader->err) < 0 &&
			 skip_line(reader) < 0;
	return !reader->failed;
}

int ini_read(const char *name, const char *data, size_t length, const struct ini_sink *sink,
	     struct error *err)
{
	struct reader reader = {
		.name = name, .next = data, .end = data + length, .sink = sink, .err = err
	};
	const int result = ini_parse_stream(feed_inih, &reader, pass_pair, &reader);

	free(reader.text);
	if (!reader.failed &&
	    (reader.next < reader.end || reader.awaiting_pair || (result != 0 && !reader.skipped)))
		reader.failed = fail(err, "the line cannot be read; write KEY = VALUE");
	return reader.failed ? fail_within(err, "%s:%u", name, reader.line) : 0;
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
