#include "cli/report/digest.h"

#include "cli/log/events.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/json_list.h"
#include "lib/base/text.h"

static bool is_push(const json_t *event)
{
	return json_get_text(event, "refs")[0];
}

static bool has_failed(const json_t *event)
{
	return json_object_get(event, "signal") ||
	       json_integer_value(json_object_get(event, "status"));
}

static bool deletes(const json_t *event)
{
	static const char *const programs[] = { "rm", "rmdir", "unlink", "shred" };
	const json_t *arguments = json_object_get(event, "arguments");
	const char *program = basename(json_get_text(event, "path"));

	return text_among(program, programs, COUNT(programs)) ||
	       (text_equal(program, "find") && json_array_has_text(arguments, "-delete")) ||
	       (text_equal(program, "git") &&
		(json_array_has_text(arguments, "clean") || json_array_has_text(arguments, "rm") ||
		 json_array_has_text(arguments, "--hard")));
}

static bool has_ended_badly(const json_t *event)
{
	static const char *const usual[] = { "logout",	   "linger", "restart",
					     "tool_ended", "killed", "idle_timeout" };

	return !text_among(json_get_text(event, "reason"), usual, COUNT(usual));
}

#define FIELDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* In the order of the report. An event can go to several sections. */
static const struct rule {
	const char *section, *event;
	const char *const *fields;
	bool (*applies)(const json_t *event);
	const char *const *sums;
} rules[] = {
	{ "alerts", "alert", .fields = FIELDS("event", "rule", "action") },
	{ "alerts", "sensitive", .fields = FIELDS("event", "act", "path") },
	{ "alerts", "privilege", .fields = FIELDS("event", "act", "path", "process") },
	{ "alerts", "blocked", .fields = FIELDS("event", "act", "path") },
	{ "alerts", "refusal", .fields = FIELDS("event", "reason") },
	{ "alerts", "jail_end", FIELDS("event", "reason"), .applies = has_ended_badly },
	{ "alerts", "snapshot_failed", .fields = FIELDS("event", "reason") },
	{ "alerts", "credential_failed", .fields = FIELDS("event", "credential", "reason") },
	{ "alerts", "broker_end", .fields = FIELDS("event", "reason") },
	{ "alerts", "proxy_end", .fields = FIELDS("event", "reason") },
	{ "alerts", "notify_failed", .fields = FIELDS("event", "reason") },
	{ "unlogged", "suppressed", .fields = FIELDS("event", "counts") },
	{ "unlogged", "watch_lost", .fields = FIELDS("event", "kind") },
	{ "unlogged", "denials_dropped", .fields = FIELDS("event") },
	{ "denials", "denial", .fields = FIELDS("kind", "what", "reason") },
	{ "limits", "limit", .fields = FIELDS("limit") },
	{ "pushes", "credential", FIELDS("host", "path", "refs", "status"), .applies = is_push },
	{ "deletions", "exec", FIELDS("arguments"), .applies = deletes },
	{ "failures", "exit", FIELDS("command", "status", "signal"), .applies = has_failed },
	{ "requests", "request", .fields = FIELDS("request") },
	{ "grants", "grant", .fields = FIELDS("grant", "approver") },
	{ "logins", "login", .fields = FIELDS("service", "source", "key", "key_id") },
	{ "commands", "command", .fields = FIELDS("command", "sudo") },
	{ "programs", "exec", .fields = FIELDS("path") },
	{ "tools", "tool", .fields = FIELDS("tool") },
	{ "transfers", "transfer", .fields = FIELDS("act", "path", "to") },
	{ "hosts", "connection", FIELDS("name", "port"), .sums = FIELDS("sent", "received") },
	{ "credentials", "credential", .fields = FIELDS("credential", "method", "host") },
	{ "actions", "admin", .fields = FIELDS("admin", "words") },
};

void digest_start(struct digest *digest)
{
	*digest = (struct digest){ json_object(), json_object() };
	for (size_t i = 0; i < COUNT(rules); i++)
		json_object_set_new(digest->sections, rules[i].section, json_object());
}

static void add_to(json_t *item, const char *field, json_int_t amount)
{
	json_t *sum = json_object_get(item, field);

	if (sum)
		json_integer_set(sum, json_integer_value(sum) + amount);
	else
		json_object_set_new(item, field, json_integer(amount));
}

static json_t *field_of(const json_t *event, const char *field)
{
	json_t *value = json_object_get(event, field);

	return text_equal(field, "name") && !json_is_string(value)
		       ? json_object_get(event, "address")
		       : value;
}

static char *key_of(const struct rule *rule, const json_t *event)
{
	char *key = xstrdup("");

	for (const char *const *field = rule->fields; *field; field++) {
		const json_t *value = field_of(event, *field);
		AUTO_FREE char *text = value && !json_is_string(value)
					       ? json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT)
					       : NULL;

		xappend(&key, "%s\n", text ? text : value ? json_string_value(value) : "");
	}
	return key;
}

static void add_by(const struct rule *rule, json_t *section, const json_t *event)
{
	AUTO_FREE char *key = key_of(rule, event);
	json_t *item = json_object_get(section, key);
	/* That of an exec is its number of arguments. */
	const json_t *count =
		text_equal(rule->event, "exec") ? NULL : json_object_get(event, "count");

	if (!item) {
		json_object_set_new_nocheck(section, key, item = json_object());
		for (const char *const *field = rule->fields; *field; field++)
			json_object_set(item, *field, field_of(event, *field));
		json_object_set(item, "first", json_object_get(event, "time"));
	}
	json_object_set(item, "last", json_object_get(event, "time"));
	add_to(item, "count", count ? json_integer_value(count) : 1);
	for (const char *const *field = rule->sums; field && *field; field++)
		add_to(item, *field, json_integer_value(json_object_get(event, *field)));
}

void digest_add(struct digest *digest, const json_t *event)
{
	const char *kind = json_get_text(event, "event");
	AUTO_JSON json_t *joined = NULL;

	if (text_equal(kind, "command") || text_equal(kind, "exit")) {
		AUTO_FREE char *channel = event_channel(event);

		if (text_equal(kind, "command")) {
			json_object_set(digest->running, channel,
					json_object_get(event, "command"));
		} else {
			event = joined = json_copy((json_t *)event);
			json_object_set(joined, "command",
					json_object_get(digest->running, channel));
			json_object_del(digest->running, channel);
		}
	}
	for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++)
		if (text_equal(kind, rule->event) && (!rule->applies || rule->applies(event)))
			add_by(rule, json_object_get(digest->sections, rule->section), event);
}

static int by_last(const void *a, const void *b)
{
	return strcmp(json_get_text(*(json_t *const *)a, "last"),
		      json_get_text(*(json_t *const *)b, "last"));
}

json_t *digest_finish(struct digest *digest)
{
	json_t *lists = json_object(), *section, *item;
	const char *name, *key;

	json_object_foreach(digest->sections, name, section) {
		AUTO_FREE json_t **items = xcalloc(json_object_size(section) + 1, sizeof(json_t *));
		json_t *list = json_array();
		size_t count = 0;

		json_object_foreach(section, key, item)
			items[count++] = item;
		qsort(items, count, sizeof(json_t *), by_last);
		for (size_t i = 0; i < count; i++)
			json_array_append(list, items[i]);
		json_object_set_new(lists, name, list);
	}
	json_decref(digest->sections);
	json_decref(digest->running);
	return lists;
}
