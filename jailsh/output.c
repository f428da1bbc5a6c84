/* A recording is asciicast v2: a line of JSON for the header, and one for each piece of output. */
#include "jailsh/output.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/escape.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/proto/channel.h"
#include "lib/sys/file.h"
#include "lib/sys/process.h"
#include "lib/sys/strings_file.h"

int output_open(struct output *output)
{
	*output = (struct output){ .limit = UNLIMITED, .recording = -1 };
	return file_number(AT_FDCWD, OUTPUT_LIMIT_FILE, NULL, &output->limit) < 0 && errno != ENOENT
		       ? -1
		       : 0;
}

static int put(struct output *output, json_t *value)
{
	static const char last[] = "\r\n[agentjail: the recording is full, and ends here]\r\n";
	AUTO_JSON json_t *owned = value;
	AUTO_FREE char *text =
		json_dumps(owned, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(10));

	if (!text)
		return -1;
	xappend(&text, "\n");
	if (output->recorded + strlen(text) > RECORDING_MAX - KIB) {
		output->recorded = 0;
		put(output, json_pack("[O s s]", json_array_get(owned, 0), "o", last));
		close_fd(&output->recording);
		return 0;
	}
	output->recorded += strlen(text);
	return file_write_fd(output->recording, text, strlen(text));
}

static void put_event(struct output *output, const char *type, const char *data, size_t length)
{
	const double seconds = (double)(clock_us() - output->started_us) / 1e6;

	if (output->recording >= 0 &&
	    put(output, json_pack("[f s s%]", seconds, type, data, length)) < 0)
		output->unrecorded = true;
}

static struct winsize terminal_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
	return size.ws_col && size.ws_row ? size : (struct winsize){ .ws_col = 80, .ws_row = 24 };
}

int output_record(struct output *output, int file, int secrets, const struct flow *terminal)
{
	const struct winsize size = terminal_size();
	AUTO_STRINGS struct strings values = { 0 };
	AUTO_CLOSE int owned = secrets;

	if (strings_read(owned, 0, &values) < 0)
		return -1;
	for (size_t i = 0; i < values.count; i++)
		conceal_secret(values.item[i]);

	output->recording = file;
	output->terminal = terminal;
	output->started_us = clock_us();
	return put(output, json_pack("{si si si sI}", "version", 2, "width", size.ws_col, "height",
				     size.ws_row, "timestamp", (json_int_t)time(NULL)));
}

void output_note_resize(struct output *output)
{
	const struct winsize size = terminal_size();
	AUTO_FREE char *text = xformat("%ux%u", size.ws_col, size.ws_row);

	put_event(output, "r", text, strlen(text));
}

/* JSON holds only whole characters. One that a read has cut in two waits for its rest. */
static void record(struct output *output, const char *bytes, size_t length)
{
	static const char replacement[] = { '\xef', '\xbf', '\xbd' };
	static char input[FLOW_BUFFER + sizeof(output->partial)], valid[sizeof(input) * 3];
	const size_t total = output->partial_length + length;
	size_t at = 0, used = 0;
	uint32_t code;

	memcpy(mempcpy(input, output->partial, output->partial_length), bytes, length);
	while (at < total) {
		const int size = text_decode(input + at, total - at, &code);

		if (size < 0)
			break;

		const size_t written = size ? (size_t)size : sizeof(replacement);

		memcpy(valid + used, size ? input + at : replacement, written);
		used += written;
		at += size ? (size_t)size : 1;
	}
	output->partial_length = total - at;
	memcpy(output->partial, input + at, total - at);
	if (used)
		put_event(output, "o", valid, used);
}

/* Nothing is held back, so of a secret that comes in pieces, the first few bytes may show. */
static void record_masked(struct output *output, const char *bytes, size_t length)
{
	static char text[OUTPUT_CONTEXT + FLOW_BUFFER];
	const size_t start = output->earlier_length, total = start + length;

	memcpy(mempcpy(text, output->earlier, start), bytes, length);
	output->earlier_length = MIN(total, sizeof(output->earlier));
	memcpy(output->earlier, text + total - output->earlier_length, output->earlier_length);
	conceal_text(text, total);
	record(output, text + start, length);
}

size_t output_tap(void *context, const struct flow *flow, size_t length)
{
	struct output *output = context;
	const size_t passed = MIN(length, output->limit - output->sent);

	output->sent += passed;
	output->overflowed = output->overflowed || passed < length;
	if (flow == output->terminal && output->recording >= 0)
		record_masked(output, flow->buffer, passed);
	return output->unrecorded ? 0 : passed;
}
