#include "libexec/proxy/values.h"

#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/sys/process.h"
#include "lib/sys/strings_file.h"

/* No failure has a command run more often than this. */
#define PAUSE_MS 5000
#define ANSWER_MS ((VALUE_COMMAND_SECONDS + 5) * (uint64_t)1000)
#define SECONDS_MAX 86400
#define MARGIN_MS_MAX 60000

static struct kept_value {
	char *credential, *text;
	enum value_state state;
	uint64_t since_ms, until_ms;
} * values;
static size_t count;

/* A value grows old while the host sleeps, too. */
static uint64_t now_ms(void)
{
	return clock_read_us(CLOCK_BOOTTIME) / 1000;
}

static struct kept_value *find(const char *credential)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(values[i].credential, credential))
			return &values[i];
	values = xgrow(values, count, sizeof(*values));
	values[count].credential = xstrdup(credential);
	return &values[count++];
}

static void set(struct kept_value *value, enum value_state state, uint64_t for_ms)
{
	value->state = state;
	value->since_ms = now_ms();
	value->until_ms = value->since_ms + for_ms;
}

enum value_state value_get(const char *credential, const char **text)
{
	struct kept_value *value = find(credential);

	if (now_ms() >= value->until_ms) {
		if (value->state != VALUE_COMING &&
		    message_send_text(PARENT_FD, MSG_WANT_VALUE, 0, credential) == 0)
			set(value, VALUE_COMING, ANSWER_MS);
		else
			set(value, VALUE_FAILED, PAUSE_MS);
	}
	*text = value->text;
	return value->state;
}

void value_doubt(const char *credential)
{
	struct kept_value *value = find(credential);

	if (value->state == VALUE_READY)
		value->until_ms = MIN(value->until_ms, value->since_ms + PAUSE_MS);
}

char *values_hear(const struct message *news)
{
	AUTO_STRINGS struct strings answer = { 0 };
	uint64_t seconds;

	if (strings_read(news->fds[0], 0, &answer) < 0 || answer.count != VALUE_STRINGS ||
	    !text_number(answer.item[VALUE_SECONDS], &seconds))
		return NULL;

	struct kept_value *value = find(answer.item[VALUE_NAME]);
	const uint64_t good_ms = MIN(seconds, SECONDS_MAX) * 1000;
	free(value->text);
	value->text = xstrdup(answer.item[VALUE_TEXT]);
	if (!seconds) {
		set(value, VALUE_FAILED, PAUSE_MS);
		return NULL;
	}
	set(value, VALUE_READY, good_ms - MIN(good_ms / 5, MARGIN_MS_MAX));
	return xstrdup(answer.item[VALUE_BUNDLE]);
}
