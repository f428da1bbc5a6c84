#include "libexec/warden/unattended.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/quantity.h"
#include "lib/base/rate.h"
#include "lib/base/text.h"
#include "lib/policy/why.h"
#include "lib/sys/process.h"
#include "lib/sys/timestamp.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/monitor.h"
#include "libexec/warden/orders.h"
#include "libexec/warden/ration.h"

/* Connections get half of the account's places in the queue, so that the agent can still ask. */
#define BY_THEMSELVES_MAX 4
#define MINUTE_US ((uint64_t)60 * 1000000)
#define LOOKS_A_MINUTE 600
/* A program that tries again must not ask the person again. */
#define DENIAL_KEPT_MS ((uint64_t)10 * 60 * 1000)

static struct entry {
	char *grant; /* NULL in a free one */
	struct standing standing;
	uint64_t since_ms, until_ms;
	bool by_itself, told;
} entries[32];

static const char *own_account, *own_jail;
static void (*tell_commands)(const char *line);

static void forget(struct entry *entry)
{
	free(entry->grant);
	json_decref(entry->standing.waiting);
	*entry = (struct entry){ 0 };
}

static struct entry *find(const char *which)
{
	for (struct entry *each = entries; each < entries + COUNT(entries); each++) {
		if (each->grant && each->standing.state != STANDING_WAITS &&
		    clock_ms() >= each->until_ms)
			forget(each);
		if (each->grant &&
		    (text_equal(each->grant, which) || text_equal(each->standing.id, which)))
			return each;
	}
	return NULL;
}

static void withdraw(struct entry *entry)
{
	if (entry->standing.state == STANDING_WAITS)
		monitor_tell(OP_RELEASE, entry->standing.id, NULL, NULL);
	forget(entry);
}

static bool waits(const struct entry *entry)
{
	return entry->grant && entry->standing.state == STANDING_WAITS;
}

/* Takes a free place, or else that of the oldest outcome. Far fewer can wait than there are places.
 */
static struct entry *add(const char *grant, json_t *waiting)
{
	struct entry *place = entries;

	for (struct entry *each = entries; each < entries + COUNT(entries); each++)
		if (waits(place) || (!waits(each) && each->since_ms < place->since_ms))
			place = each;
	forget(place);
	*place = (struct entry){ xstrdup(grant),
				 { .waiting = json_incref(waiting) },
				 .since_ms = clock_ms() };
	text_copy(place->standing.id, sizeof(place->standing.id), json_get_text(waiting, "id"));
	return place;
}

void unattended_keep(const char *grant, json_t *waiting)
{
	add(grant, waiting);
}

static void make_room(void)
{
	struct entry *oldest = NULL;
	unsigned count = 0;

	for (struct entry *each = entries; each < entries + COUNT(entries); each++) {
		if (!waits(each) || !each->by_itself)
			continue;
		count++;
		oldest = oldest && oldest->since_ms <= each->since_ms ? oldest : each;
	}
	if (count >= BY_THEMSELVES_MAX)
		withdraw(oldest);
}

void unattended_ask_for(const char *host)
{
	static const struct request request = {
		.reason = "(nothing: a program has tried to connect)"
	};
	static struct rate looks, asks;
	const struct access *access = grants_access();
	struct request_order order = { 0 };
	AUTO_FREE char *grant = NULL;
	struct message answer;
	struct error ignored;

	if (!ceilings_have(&access->ceilings, GRANT_NET) ||
	    !rate_take(&looks, MINUTE_US / LOOKS_A_MINUTE, MINUTE_US / 10, clock_us()))
		return;

	AUTO_JSON json_t *advice = why_denied(access, "net", host, net_verdict_name(NET_UNLISTED));
	const char *wanted = json_get_text(advice, "request");
	if (!json_is_true(json_object_get(advice, "needs_approval")) || find(wanted) ||
	    grants_find(wanted) || denials_are_quiet(host) ||
	    !rate_take(&asks, MINUTE_US / BY_THEMSELVES_MAX, MINUTE_US, clock_us()) ||
	    order_grant(&request, wanted, access->shipped, &order, &grant, &ignored) <= 0)
		return;
	make_room();
	if (monitor_ask(OP_GRANT, &order, sizeof(order), &answer, &ignored) < 0)
		return;

	AUTO_JSON json_t *waiting =
		json_pack("{ss so ss ss so so ss sI}", "id", answer.answer.text, "time",
			  json_time(), "account", own_account, "jail", own_jail, "request",
			  json_text(grant), "seconds", json_quantity(order.seconds), "reason",
			  order.reason, "wait", (json_int_t)order.wait);
	add(grant, waiting)->by_itself = true;
}

bool unattended_hear(const struct message *notice)
{
	const bool granted = notice->type == MSG_GRANTED;
	struct entry *entry = find(granted ? notice->granted.id : notice->news.id);
	AUTO_FREE char *line = NULL;

	if (!entry || (!granted && notice->news.kind == NEWS_WAITING))
		return entry;
	if (!granted && notice->news.kind == NEWS_ENDED) {
		forget(entry);
		return true;
	}
	if (granted) {
		AUTO_FREE char *time = format_duration(notice->granted.seconds);

		line = xformat("%.300s is granted for %s; try again", entry->grant, time);
	} else {
		line = xformat("%.300s: %s", entry->grant, notice->news.text);
		fail(&entry->standing.refusal, "%s", notice->news.text);
	}
	entry->standing.state = granted ? STANDING_GRANTED : STANDING_DENIED;
	entry->until_ms = clock_ms() + (granted ? notice->granted.seconds * 1000 : DENIAL_KEPT_MS);
	tell_commands(line);
	return true;
}

bool unattended_take(const char *grant, struct standing *standing)
{
	struct entry *entry = find(grant);

	/* The agent has heard why not, and may have a better reason now. */
	if (entry && entry->told)
		forget(entry);
	if (!entry || !entry->grant)
		return false;
	*standing = entry->standing;
	standing->seconds = (entry->until_ms - MIN(entry->until_ms, clock_ms())) / 1000;
	standing->waiting = waits(entry) ? json_incref(standing->waiting) : NULL;
	if (standing->state == STANDING_DENIED)
		entry->told = true;
	else
		forget(entry);
	return true;
}

int unattended_withdraw(const char *which)
{
	int count = 0;

	for (struct entry *each = entries; each < entries + COUNT(entries); each++) {
		if (waits(each) && (!which[0] || text_equal(each->grant, which) ||
				    text_equal(each->standing.id, which))) {
			withdraw(each);
			count++;
		}
	}
	return count;
}

json_t *unattended_describe(void)
{
	json_t *all = json_array();

	for (const struct entry *each = entries; each < entries + COUNT(entries); each++)
		if (waits(each))
			json_array_append(all, each->standing.waiting);
	return all;
}

/* The agent need not ask for what waits, and should hear why it was denied. */
static void amend(json_t *answer)
{
	const struct entry *entry =
		json_object_get(answer, "request") ? find(json_get_text(answer, "request")) : NULL;
	const char *explanation = json_get_text(answer, "explanation");

	if (!entry)
		return;
	if (entry->standing.state == STANDING_DENIED) {
		json_object_set_new(
			answer, "explanation",
			json_sprintf("%s, and %s", explanation, entry->standing.refusal.text));
		json_object_del(answer, "request");
		json_object_del(answer, "needs_approval");
		json_object_del(answer, "setting");
	} else if (waits(entry)) {
		json_object_set_new(answer, "waiting", json_string(entry->standing.id));
	}
}

void unattended_start(const char *account, const char *jail, void (*tell)(const char *line))
{
	own_account = account;
	own_jail = jail;
	tell_commands = tell;
	denials_amend_by(amend);
}
