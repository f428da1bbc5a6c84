#define ZLIB_CONST
#include "libexec/proxy/wire_push.h"

#include <zlib.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/credential_values.h"

#define HEX "0123456789abcdef"
#define PREFIX 4
#define PACKET_MAX 65520
#define GZIP_ONLY (16 + MAX_WBITS)

struct reader {
	const char *at, *end;
	bool is_all;
};

typedef enum push_reading line_function(const char *line, size_t length, struct push *push);

static bool is_id(const char *text, size_t length)
{
	return (length == 40 || length == OBJECT_ID_MAX) && strspn(text, HEX) == length;
}

static void take_capabilities(const char *text, struct push *push)
{
	AUTO_STRINGS struct strings words = { 0 };

	text_split(text, " ", &words);
	for (size_t i = 0; i < words.count; i++) {
		push->wants_report |= text_after(words.item[i], "report-status") != NULL;
		push->has_bands |= text_equal(words.item[i], "side-band-64k");
	}
}

static enum push_reading take_command(const char *line, size_t length, struct push *push)
{
	const char *shallow = text_after(line, "shallow ");
	const size_t id = strcspn(line, " "), first = strlen(line);

	if (text_equal(line, "push-cert"))
		return PUSH_SIGNED;
	if (shallow)
		return first == length && is_id(shallow, strlen(shallow)) ? PUSH_READ
									  : PUSH_MALFORMED;
	if (!is_id(line, id) || first < 2 * id + 2 || !is_id(line + id + 1, id) ||
	    line[2 * id + 1] != ' ' || !ref_is_valid(line + 2 * id + 2, false) ||
	    (first < length && push->count))
		return PUSH_MALFORMED;
	if (first < length)
		take_capabilities(line + first + 1, push);
	push->commands = xgrow(push->commands, push->count, sizeof(*push->commands));

	struct push_command *command = &push->commands[push->count++];
	memcpy(command->from, line, id);
	memcpy(command->to, line + id + 1, id);
	command->ref = xstrdup(line + 2 * id + 2);
	command->deletes = strspn(command->to, "0") == id;
	return PUSH_READ;
}

static enum push_reading take_option(const char *line, size_t length, struct push *push)
{
	strings_add(&push->options, line);
	return strlen(line) == length ? PUSH_READ : PUSH_MALFORMED;
}

/* Up to and with the next flush packet. */
static enum push_reading read_lines(struct reader *reader, line_function *take, struct push *push)
{
	while (reader->end - reader->at >= PREFIX) {
		AUTO_FREE char *prefix = xstrndup(reader->at, PREFIX);
		const size_t size = strtoul(prefix, NULL, 16);

		if (strspn(prefix, HEX) != PREFIX || (size && size < PREFIX) || size > PACKET_MAX)
			return PUSH_MALFORMED;
		if (!size) {
			reader->at += PREFIX;
			return PUSH_READ;
		}
		if (size > (size_t)(reader->end - reader->at))
			break;

		const size_t length = size - PREFIX - (reader->at[size - 1] == '\n');
		AUTO_FREE char *line = memcpy(xcalloc(1, length + 1), reader->at + PREFIX, length);
		const enum push_reading result = take(line, length, push);
		if (result != PUSH_READ)
			return result;
		reader->at += size;
	}
	return PUSH_SHORT;
}

/* No server can take what comes after either for a command or an option. */
static bool is_at_pack_or_end(const struct reader *reader)
{
	return reader->at == reader->end ? reader->is_all
					 : reader->end - reader->at >= PREFIX &&
						   memcmp(reader->at, "PACK", PREFIX) == 0;
}

static enum push_reading read_plain(struct reader reader, struct push *push)
{
	enum push_reading result = read_lines(&reader, take_command, push);

	if (result == PUSH_READ && !push->count && reader.at < reader.end)
		return PUSH_MALFORMED;
	if (result == PUSH_READ && !is_at_pack_or_end(&reader))
		result = read_lines(&reader, take_option, push);
	if (result == PUSH_READ && !is_at_pack_or_end(&reader))
		result = reader.end - reader.at < PREFIX ? PUSH_SHORT : PUSH_MALFORMED;
	return result;
}

static enum push_reading read_gzip(const char *bytes, size_t length, bool is_all, struct push *push)
{
	AUTO_FREE char *plain = xcalloc(1, HELD_MAX);
	z_stream stream = { .next_in = (const Bytef *)bytes,
			    .avail_in = (uInt)length,
			    .next_out = (Bytef *)plain,
			    .avail_out = HELD_MAX };

	if (inflateInit2(&stream, GZIP_ONLY) != Z_OK)
		return PUSH_MALFORMED;

	const int result = inflate(&stream, Z_SYNC_FLUSH);
	inflateEnd(&stream);
	if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
		return PUSH_MALFORMED;
	/* Some servers go on to a second gzip member. */
	return read_plain((struct reader){ plain, plain + stream.total_out,
					   is_all && result == Z_STREAM_END && !stream.avail_in },
			  push);
}

enum push_reading wire_push(const char *bytes, size_t length, bool is_all, bool is_gzip,
			    struct push *push)
{
	const size_t seen = MIN(length, HELD_MAX);
	const bool sees_all = is_all && seen == length;
	const enum push_reading result =
		is_gzip ? read_gzip(bytes, seen, sees_all, push)
			: read_plain((struct reader){ bytes, bytes + seen, sees_all }, push);

	return result == PUSH_SHORT && (is_all || seen == HELD_MAX) ? PUSH_MALFORMED : result;
}

void push_free(struct push *push)
{
	for (size_t i = 0; i < push->count; i++)
		free(push->commands[i].ref);
	free(push->commands);
	strings_free(&push->options);
	*push = (struct push){ 0 };
}
