#include "lib/base/escape.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"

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
