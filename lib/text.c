#include "lib/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/random.h>

#include "lib/cleanup.h"

bool text_among(const char *text, const char *const *choices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(text, choices[i]))
			return true;
	return false;
}

char *random_hex(int digits)
{
	uint64_t bits[2];

	if (getrandom(bits, sizeof(bits), 0) != sizeof(bits))
		return NULL;

	AUTO_FREE char *all = xformat("%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
	return xformat("%.*s", digits, all);
}

/* Characters that control a terminal, reorder text or cannot be seen. */
static bool is_deceptive(uint32_t code)
{
	static const struct {
		uint32_t first, last;
	} ranges[] = {
		{ 0x00, 0x1f },	    { 0x7f, 0x9f },	{ 0xad, 0xad },
		{ 0x61c, 0x61c },   { 0x200b, 0x200f }, { 0x2028, 0x202e },
		{ 0x2060, 0x206f }, { 0xfeff, 0xfeff }, { 0xe0000, 0xe007f },
	};

	for (size_t i = 0; i < COUNT(ranges); i++)
		if (code >= ranges[i].first && code <= ranges[i].last)
			return true;
	return false;
}

int text_decode(const char *bytes, size_t length, uint32_t *code)
{
	static const uint32_t shortest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *in = (const unsigned char *)bytes;

	if (length == 0 || (in[0] >= 0x80 && in[0] < 0xc0) || in[0] >= 0xf8)
		return 0;

	const int size = in[0] < 0x80 ? 1 : in[0] < 0xe0 ? 2 : in[0] < 0xf0 ? 3 : 4;
	*code = size == 1 ? in[0] : in[0] & (0x7fU >> size);
	for (size_t i = 1; i < (size_t)size; i++) {
		if (i >= length || (in[i] & 0xc0) != 0x80)
			return i >= length ? -1 : 0;
		*code = *code << 6 | (in[i] & 0x3fU);
	}
	return *code < shortest[size] || (*code >= 0xd800 && *code <= 0xdfff) || *code > 0x10ffff
		       ? 0
		       : size;
}

size_t text_printable(const char *bytes, size_t length)
{
	uint32_t code = 0;
	const int size = text_decode(bytes, length, &code);

	return size <= 0 || is_deceptive(code) ? 0 : (size_t)size;
}

bool text_is_printable(const char *text)
{
	size_t size = 1;

	for (size_t left = strlen(text); left && size; text += size, left -= size)
		size = text_printable(text, left);
	return size;
}

static char *escape(const char *bytes, size_t length, bool word)
{
	char *const escaped = xcalloc(length + 1, 4), *out = escaped;

	for (size_t i = 0; i < length;) {
		const char c = bytes[i];
		const size_t size =
			word && (c == ' ' || c & 0x80) ? 0 : text_printable(bytes + i, length - i);

		if (c == '\\' || c == '\n' || c == '\t')
			out = stpcpy(out, c == '\\' ? "\\\\" : c == '\n' ? "\\n" : "\\t");
		else if (size)
			out = mempcpy(out, bytes + i, size);
		else
			out += snprintf(out, 5, "\\x%02x", (unsigned char)c);
		i += size ? size : 1;
	}
	return escaped;
}

char *text_escape(const char *bytes, size_t length)
{
	return escape(bytes, length, false);
}

char *text_escape_word(const char *text)
{
	return escape(text, strlen(text), true);
}

char *text_quote(const char *text)
{
	char *quoted = xstrdup("'");

	for (const char *mark; (mark = strchr(text, '\'')); text = mark + 1)
		xappend(&quoted, "%.*s'\\''", (int)(mark - text), text);
	xappend(&quoted, "%s'", text);
	return quoted;
}

char *text_shell_word(const char *text)
{
	const char *c = text;

	while (isalnum((unsigned char)*c) || (*c && strchr("_-./:@%+,", *c)))
		c++;
	return c > text && !*c ? xstrdup(text) : text_quote(text);
}

void text_split(const char *text, const char *separators, struct strings *pieces)
{
	while (*(text += strspn(text, separators))) {
		const size_t length = strcspn(text, separators);

		strings_take(pieces, xstrndup(text, length));
		text += length;
	}
}

void text_words(const char *text, struct strings *words)
{
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(text, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		*strchrnul(lines.item[i], '#') = '\0';
		text_split(lines.item[i], " \t\r", words);
	}
}

char *text_field(const char *text, const char *name)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';

		const char *rest = text_after(line, name);
		if (rest && (*rest == ' ' || *rest == '\t')) {
			rest += strspn(rest, " \t");
			return xstrndup(rest, strcspn(rest, "\n"));
		}
	}
	return NULL;
}

bool text_number(const char *text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;

	const uint64_t value = strtoull(text, &end, 10);
	if (errno || (*end && !isspace((unsigned char)*end)))
		return false;
	*number = value;
	return true;
}

char *text_lower(const char *text)
{
	char *name = xstrdup(text);

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return name;
}
