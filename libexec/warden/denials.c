#include "libexec/warden/denials.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/rate.h"
#include "lib/base/text.h"
#include "lib/policy/clues.h"
#include "lib/policy/net_judge.h"
#include "lib/policy/net_policy.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/policy/why.h"
#include "lib/policy/why_line.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/ration.h"

#define WINDOW_US 10000000
#define LOGGED_PER_WINDOW 100

static struct denial {
	const char *kind, *reason;
	char what[NET_NAME_MAX + 8];
	uint64_t count, unlogged, last_us;
	uint16_t port; /* for a lookup, as guessed */
	bool told;
	json_t *given; /* its explanation, where that is not ours to find */
} recent[DENIALS_MAX]; /* the newest is last */
static size_t count;
static uint64_t total, dropped;
static struct rate logged;
static struct wakeup *window_end;
static void (*amender)(json_t *answer);

static void log_denial(struct denial *denial, json_t *details)
{
	json_object_update_new(details, json_pack("{ss so ss sI}", "kind", denial->kind, "what",
						  json_text(denial->what), "reason", denial->reason,
						  "count", (json_int_t)denial->unlogged));
	denial->unlogged = 0;
	event_log("denial", json_incref(details), NULL);
}

void denials_flush(void)
{
	for (struct denial *each = recent; each < recent + count; each++) {
		AUTO_JSON json_t *details = json_object();

		if (each->unlogged)
			log_denial(each, details);
	}
	if (dropped)
		event_log("denials_dropped", json_pack("{sI}", "count", (json_int_t)dropped), NULL);
	dropped = 0;
}

static void on_window_end(void *unused)
{
	(void)unused;
	denials_flush();
	loop_cancel(&window_end);
}

/* Counts the denial, and moves it to the end of the list. */
static struct denial *add(const char *kind, const char *what, const char *reason)
{
	struct denial found = { .kind = kind, .reason = reason };
	size_t at = 0;

	text_copy(found.what, sizeof(found.what), what);
	while (at < count &&
	       (!text_equal(recent[at].what, found.what) || !text_equal(recent[at].reason, reason)))
		at++;
	if (at < count) {
		found = recent[at];
	} else if (count < DENIALS_MAX) {
		count++;
	} else {
		dropped += recent[0].unlogged;
		json_decref(recent[0].given);
		at = 0;
	}
	memmove(recent + at, recent + at + 1, (count - at - 1) * sizeof(found));
	found.count++;
	found.port = 0;
	found.told = false;
	total++;
	recent[count - 1] = found;
	return &recent[count - 1];
}

void denial_note(const char *kind, const char *what, const char *reason, json_t *details)
{
	struct denial *denial = add(kind, what, reason);
	AUTO_JSON json_t *owned = details ? details : json_object();
	const uint64_t now = clock_us();
	const bool fresh = denial->count == 1 || now - denial->last_us >= WINDOW_US;

	denial->unlogged++;
	denial->last_us = now;
	if (!window_end) {
		window_end = loop_timer(on_window_end, NULL);
		loop_delay(window_end, WINDOW_US / 1000);
	}
	if (fresh && rate_take(&logged, WINDOW_US / LOGGED_PER_WINDOW, WINDOW_US, now))
		log_denial(denial, owned);
	event_count("denial");
}

void denial_explain(const char *explanation, const char *setting)
{
	json_decref(recent[count - 1].given);
	recent[count - 1].given = json_pack("{so so*}", "explanation", json_text(explanation),
					    "setting", setting[0] ? json_text(setting) : NULL);
}

void denial_keep(const char *kind, const char *what, const char *reason)
{
	add(kind, what, reason)->last_us = clock_us();
}

uint64_t denials_total(void)
{
	return total;
}

void denials_amend_by(void (*amend)(json_t *answer))
{
	amender = amend;
}

static json_t *explain(const struct denial *denial)
{
	AUTO_FREE char *what =
		denial->port ? xformat("%s:%u", denial->what, denial->port) : xstrdup(denial->what);
	json_t *answer = denial->given
				 ? json_copy(denial->given)
				 : why_denied(grants_access(), denial->kind, what, denial->reason);

	json_object_del(answer, "allowed");
	if (amender)
		amender(answer);
	json_object_update_new(answer,
			       json_pack("{ss so ss so so}", "kind", denial->kind, "what",
					 json_text(denial->what), "reason", denial->reason, "count",
					 json_quantity(denial->count), "seconds_ago",
					 json_quantity((clock_us() - denial->last_us) / 1000000)));
	return answer;
}

json_t *denials_describe(void)
{
	json_t *all = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(all, explain(&recent[i]));
	return all;
}

void denials_guess_ports(const struct strings *arguments, uint64_t since_us)
{
	for (size_t i = count; i-- && recent[i].last_us >= since_us;)
		if (text_equal(recent[i].kind, "net") && !strchr(recent[i].what, ':') &&
		    !recent[i].port)
			recent[i].port = clues_port(arguments, recent[i].what);
}

bool denials_are_quiet(const char *host)
{
	const struct access *access = grants_access();
	const struct setting *quiet = &access->policy->settings[KEY_QUIET];
	AUTO_NET_RULES struct net_rules rules = { 0 };
	AUTO_FREE char *target = xformat(strchr(host, ':') ? "%s" : "%s:443", host);
	struct net_rule rule;
	struct error ignored;

	for (size_t i = 0; i < quiet->count; i++)
		net_rules_add_text(&rules, quiet->values[i]->text, EFFECT_DENY, access->shipped,
				   &ignored);
	return rules.count && net_target_parse(target, &rule, &ignored) == 0 &&
	       net_judge_target(&rules, &rule) == NET_DENIED;
}

/* Limits, requests and tools print their own messages, and need no hint. */
char *denials_hint(uint64_t since_us, bool of_network)
{
	static const char *const kinds[] = { "syscall", "watch", "credential", "net" };
	const struct denial *chosen = NULL;

	for (size_t i = count; i-- && recent[i].last_us >= since_us;) {
		if (recent[i].told ||
		    (text_equal(recent[i].kind, "net") && denials_are_quiet(recent[i].what)) ||
		    !text_among(recent[i].kind, kinds, of_network ? COUNT(kinds) : 2))
			continue;
		/* One that the command line names is better than a later one. */
		if (!chosen || (recent[i].port && !chosen->port))
			chosen = &recent[i];
		recent[i].told = true;
	}
	if (!chosen)
		return NULL;

	AUTO_JSON json_t *answer = explain(chosen);
	AUTO_FREE char *line = why_line(answer);
	return xformat("denied %s %s: %s (more: agentjail why)", chosen->kind,
		       json_get_text(answer, "what"), line);
}
