#include "libexec/warden/orders.h"

#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/escape.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/tool.h"
#include "lib/policy/why.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/grants.h"

#define USUAL_SECONDS 300

/* The reason plays no part in any decision. `subject` is what the admin and the log will see. */
static void describe(const struct request *request, const char *subject, size_t length,
		     struct request_order *order)
{
	AUTO_FREE char *reason = text_escape(request->reason, strlen(request->reason));
	AUTO_FREE char *masked = xcalloc(length + 1, 1);

	order->wait = request->wait;
	order->held = request->flags & REQUEST_HOLD;
	text_copy(order->reason, sizeof(order->reason), reason);
	conceal_text(order->reason, strlen(order->reason));
	order->masked = !text_equal(order->reason, reason);
	for (size_t i = 0; i < length; i++)
		masked[i] = (char)(subject[i] ? subject[i] : ' ');
	conceal_text(masked, length);
	for (size_t i = 0; i < length; i++) {
		if (masked[i] == '*' && subject[i] != '*') {
			order->stars[i] = '*';
			order->masked = true;
		}
	}
}

static int time_for(const struct access *access, const struct request *request, uint32_t *seconds,
		    struct error *err)
{
	const uint64_t most = access_limit(access, KEY_MAX_GRANT_TIME);
	AUTO_FREE char *text = format_duration(most);

	*seconds = request->seconds
			   ? request->seconds
			   : (uint32_t)MIN(most, request->flags & REQUEST_HOLD ? UINT32_MAX
									       : USUAL_SECONDS);
	return *seconds > most ? fail(err, "that is longer than max_grant_time = %s", text) : 0;
}

int order_grant(const struct request *request, const char *word, shipped_reader *shipped,
		struct request_order *order, char **text, struct error *err)
{
	const struct access *access = grants_access();
	AUTO_GRANT struct grant grant = { 0 };
	bool asks;

	if (grant_parse(word, &grant, err) < 0 || grant_expand(&grant, shipped, err) < 0 ||
	    time_for(access, request, &order->seconds, err) < 0)
		return -1;

	const char *veto = access_veto(access, &grant);
	*text = xstrdup(grant.text);
	if (!veto && access_has(access, &grant))
		return 0;
	if (veto || !ceilings_judge(&access->ceilings, &grant, &asks)) {
		const char *reason = veto ? veto : "not_requestable";
		AUTO_JSON json_t *why = why_denied(access, "request", grant.text, reason);

		denial_note("request", grant.text, reason, NULL);
		return fail(err, "%.300s is refused: %s", grant.text,
			    json_get_text(why, "explanation"));
	}
	grant_to_order(&grant, &order->grant);
	describe(request, grant.text, strlen(grant.text), order);
	order->wait = WAIT_SECONDS_MAX;
	return 1;
}

int order_tool(const struct request *request, const struct strings *words,
	       struct request_order *order, struct error *err)
{
	size_t length = 0;

	if (tool_check_name(grants_access()->policy, words->item[0], err) < 0) {
		denial_note("tool", words->item[0], "not_a_tool", NULL);
		return -1;
	}
	for (size_t i = 0; i < words->count; i++)
		length += strlen(words->item[i]) + 1;
	memcpy(order->words, request->text, length);
	order->word_count = request->words;
	describe(request, order->words, length - 1, order);
	return 1;
}
