/*
 * Whatever a warden sends, the monitor refuses it or gets printable text, and a grant that means
 * what its text says. A body is mostly padding, so the input is a list of places and their bytes.
 */
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/syscall_list.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/net_rule_parse.h"
#include "libexec/root/monitor/checks.h"
#include "tests/fuzz/support/fuzz.h"

static const struct monitor_plan plan = { .max_grant_seconds = 600,
					  .has_tools = true,
					  .learns = true };

/* Each piece has a place in two bytes, high first, a length and its bytes. Length 0 fills. */
static void unfold(const uint8_t *data, size_t size, union operation_body *body)
{
	for (const uint8_t *end = data + size; end - data > 3;) {
		const size_t at = (size_t)(data[0] << 8 | data[1]) % sizeof(*body);
		const size_t length = data[2];

		data += 3;
		if (!length)
			memset((uint8_t *)body + at, *data++, sizeof(*body) - at);
		for (size_t i = 0; i < length && data < end && at + i < sizeof(*body); i++)
			((uint8_t *)body)[at + i] = *data++;
	}
}

static void check_event(const struct event_order *event)
{
	AUTO_JSON json_t *fields = event_fields(event);
	const json_t *word;
	const char *name;
	json_t *value;
	size_t index;

	json_object_foreach(fields, name, value) {
		REQUIRE(name[0] && text_is_printable(name) && !strpbrk(name, "\"\\ ="));
		REQUIRE(!json_is_string(value) || text_is_printable(json_string_value(value)));
		json_array_foreach(value, index, word)
			REQUIRE(text_is_printable(json_string_value(word)));
	}
}

static void check_grant(const struct grant_order *order)
{
	AUTO_GRANT struct grant grant = { 0 };
	AUTO_GRANT struct grant parsed = { 0 };
	struct net_rule rule;
	struct error err;

	if (grant_from_order(order, from_tree, &grant, &err) < 0)
		return;
	REQUIRE(text_is_printable(grant.text) && strlen(grant.text) < GRANT_TEXT_MAX);
	/* The parser also refuses calls and addresses that no ceiling or rule can open. */
	if (grant_parse(grant.text, &parsed, &err) < 0) {
		REQUIRE(grant.kind == GRANT_SYSCALL
				? syscall_is_forbidden(grant.subject)
				: grant.kind == GRANT_NET &&
					  net_rule_parse(grant.subject, EFFECT_DENY, &rule, &err) ==
						  0);
		return;
	}
	REQUIRE(grant_expand(&parsed, from_tree, &err) == 0);
	REQUIRE(text_equal(grant.text, parsed.text) && grant.kind == parsed.kind &&
		grant.number == parsed.number && grant.rules.count == parsed.rules.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	union operation_body body = { 0 };

	unfold(data, size, &body);
	if (is_wardens_event(&plan, &body))
		check_event(&body.event);
	if (is_grant_request(&plan, &body)) {
		REQUIRE(body.request.seconds >= 1 && body.request.seconds <= 600);
		check_grant(&body.request.grant);
	}
	if (is_grant_request(&plan, &body) || is_tool_request(&plan, &body))
		REQUIRE(strlen(body.request.reason) < sizeof(body.request.reason) &&
			text_is_printable(body.request.reason));
	if (is_counted_kind(&plan, &body) || is_learned(&plan, &body) ||
	    is_wardens_reason(&plan, &body))
		REQUIRE(strlen(body.named.name) < sizeof(body.named.name) &&
			text_is_printable(body.named.name));
	return 0;
}
