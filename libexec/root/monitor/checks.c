#include "libexec/root/monitor/checks.h"

#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"

#define IS_TEXT(field) (memchr(field, '\0', sizeof(field)) && text_is_printable(field))
#define IS_AMONG(field, ...)                                                                       \
	(IS_TEXT(field) && text_among(field, (const char *const[]){ __VA_ARGS__ },                 \
				      COUNT(((const char *const[]){ __VA_ARGS__ }))))

/* NULL once the texts have run out, or for one that is not printable. */
static json_t *next_text(const struct event_order *event, size_t *at)
{
	const char *text = event->texts + *at;

	if (!memchr(text, '\0', sizeof(event->texts) - *at) || !text_is_printable(text))
		return NULL;
	*at += strlen(text) + 1;
	return json_string(text);
}

static json_t *field_value(const struct event_order *event, const struct event_field *field,
			   size_t *at)
{
	if (field->type != FIELD_LIST)
		return field->type == FIELD_TEXT      ? next_text(event, at)
		       : field->type == FIELD_NUMBER  ? json_integer(field->number)
		       : field->type == FIELD_BOOLEAN ? json_boolean(field->number)
						      : json_null();

	AUTO_JSON json_t *list = json_array();
	for (int64_t i = 0; i < field->number; i++)
		if (json_array_append_new(list, next_text(event, at)) < 0)
			return NULL;
	return json_incref(list);
}

json_t *event_fields(const struct event_order *event)
{
	AUTO_JSON json_t *fields = json_object();
	size_t at = 0;

	for (const struct event_field *field = event->fields;
	     field < event->fields + EVENT_FIELDS_MAX && field->name[0]; field++)
		if (!IS_TEXT(field->name) ||
		    field->name[strspn(field->name, "abcdefghijklmnopqrstuvwxyz_")] ||
		    json_object_set_new(fields, field->name, field_value(event, field, &at)) < 0)
			return NULL;
	return json_incref(fields);
}

bool is_wardens_event(const struct monitor_plan *plan, const union operation_body *body)
{
	(void)plan;
	return IS_AMONG(body->event.name, "command", "exit", "refusal", "denial", "denials_dropped",
			"limit", "connection", "credential", "exec", "transfer", "sensitive",
			"privilege", "blocked", "watch_lost");
}

bool is_counted_kind(const struct monitor_plan *plan, const union operation_body *body)
{
	(void)plan;
	return IS_AMONG(body->named.name, "denial", "limit", "suppressed", "exec", "sensitive",
			"privilege", "blocked");
}

bool is_grant_request(const struct monitor_plan *plan, const union operation_body *body)
{
	const struct request_order *request = &body->request;

	return IS_TEXT(request->reason) && request->seconds &&
	       request->seconds <= plan->max_grant_seconds;
}

bool is_tool_request(const struct monitor_plan *plan, const union operation_body *body)
{
	const struct request_order *request = &body->request;

	return plan->has_tools && IS_TEXT(request->reason) && !request->seconds &&
	       !request->words[sizeof(request->words) - 1];
}

bool is_name(const struct monitor_plan *plan, const union operation_body *body)
{
	(void)plan;
	return IS_TEXT(body->named.name);
}

bool is_recorded(const struct monitor_plan *plan, const union operation_body *body)
{
	(void)body;
	return plan->records;
}

bool is_learned(const struct monitor_plan *plan, const union operation_body *body)
{
	return plan->learns && is_name(plan, body);
}

bool is_upkeep(const struct monitor_plan *plan, const union operation_body *body)
{
	return !plan->is_tool && body->number <= UPKEEP_REVIEW &&
	       (body->number != UPKEEP_SNAPSHOT || plan->keeps_state);
}

bool is_wardens_reason(const struct monitor_plan *plan, const union operation_body *body)
{
	(void)plan;
	return IS_AMONG(body->named.name, "idle_timeout", "tool_ended", "restart", "error");
}
