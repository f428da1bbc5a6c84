#include "libexec/warden/events.h"

#include <sys/param.h>

#include "lib/base/conceal.h"
#include "lib/base/text.h"
#include "libexec/warden/monitor.h"

#define LOST_COUNTED 256

/* Texts that do not fit are left out, and the monitor then refuses the event. */
static void add_text(struct event_order *event, size_t *at, const json_t *text)
{
	const size_t size = json_string_length(text) + 1;

	if (size <= sizeof(event->texts) - *at)
		memcpy(event->texts + *at, json_string_value(text), size);
	else
		memset(event->texts + *at, '\1', sizeof(event->texts) - *at);
	*at = MIN(*at + size, sizeof(event->texts));
}

static void describe(struct event_order *event, json_t *details)
{
	struct event_field *field = event->fields;
	const json_t *word;
	const char *name;
	json_t *value;
	size_t at = 0, index;

	json_object_foreach(details, name, value) {
		if (field == event->fields + EVENT_FIELDS_MAX)
			break;
		text_copy(field->name, sizeof(field->name), name);
		field->type = json_is_string(value)    ? FIELD_TEXT
			      : json_is_array(value)   ? FIELD_LIST
			      : json_is_integer(value) ? FIELD_NUMBER
			      : json_is_boolean(value) ? FIELD_BOOLEAN
						       : FIELD_NULL;
		field->number = json_is_array(value)  ? (int64_t)json_array_size(value)
				: json_is_true(value) ? 1
						      : json_integer_value(value);
		if (json_is_string(value))
			add_text(event, &at, value);
		json_array_foreach(value, index, word)
			add_text(event, &at, word);
		field++;
	}
}

int64_t event_log(const char *name, json_t *details, struct error *err)
{
	AUTO_JSON json_t *fields = conceal_fields(details);
	struct event_order event = { 0 };
	struct message answer;
	struct error ignored;

	text_copy(event.name, sizeof(event.name), name);
	describe(&event, fields);
	return monitor_ask(OP_LOG, &event, sizeof(event), &answer, err ? err : &ignored) < 0
		       ? -1
		       : (int64_t)answer.answer.number;
}

int monitor_tell(enum operation_number number, const char *name, struct message *answer,
		 struct error *err)
{
	struct name_order order;
	struct error ignored;

	text_copy(order.name, sizeof(order.name), name);
	return monitor_ask(number, &order, sizeof(order), answer, err ? err : &ignored);
}

void event_count(const char *kind)
{
	monitor_tell(OP_COUNT, kind, NULL, NULL);
}

void events_lost(const char *kind, uint64_t count)
{
	if (count)
		event_log("watch_lost",
			  json_pack("{ss sI}", "kind", kind, "count", (json_int_t)count), NULL);
	for (uint64_t i = 0; i < MIN(count, LOST_COUNTED); i++)
		event_count(kind);
}
