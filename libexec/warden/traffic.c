#include "libexec/warden/traffic.h"

#include <sys/mman.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "lib/sys/loop.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/learn.h"
#include "libexec/warden/ring.h"
#include "libexec/warden/unattended.h"
#include "libexec/warden/uses.h"

#define NOTES_AT_ONCE 1024
#define DRAIN_MAX 512 /* more than the socket holds */
#define BROKER_END_MS 1500

static const int *files;
static struct ring notes;
static struct gate_addresses *gate;
static struct wakeup *reports;
static uint64_t connection_count;

static json_t *address_json(const struct address *address)
{
	AUTO_FREE char *text = address_is_set(address) ? address_format(address) : NULL;

	return text ? json_string(text) : json_null();
}

/* NAME:PORT or ADDRESS:PORT, or a name alone for a lookup. Allocated. */
static char *target_text(const char *name, const struct net_event *event)
{
	char *text = name[0] || !event->port
			     ? xstrdup(name)
			     : prefix_format(&(struct prefix){ event->address, 128 }, true);

	if (event->port)
		xappend(&text, ":%u", event->port);
	return text;
}

static void note_denied(const struct net_event *event)
{
	AUTO_FREE char *what =
		target_text(event->server_name[0] ? event->server_name : event->name, event);

	static const struct address resolver = RESOLVER;
	const bool made_up = !event->name[0] && event->verdict == NET_UNLISTED &&
			     (name_index(&event->address) >= 0 ||
			      memcmp(&event->address, &resolver, sizeof(resolver)) == 0);

	denial_note("net", what, made_up ? "jail_address" : net_verdict_name(event->verdict),
		    json_pack("{so}", "address", address_json(&event->address)));
	if (!made_up && event->verdict == NET_UNLISTED)
		unattended_ask_for(what);
}

static json_t *error_json(const struct net_event *event)
{
	const char *name = event->error ? strerrorname_np(event->error) : NULL;

	if (event->verdict != NET_ALLOWED)
		return json_string(net_verdict_name(event->verdict));
	if (event->proxy_status && event->proxy_status / 100 != 2)
		return json_sprintf("proxy_%u", event->proxy_status);
	return name ? json_string(name) : json_null();
}

static json_t *name_json(const char *name)
{
	return name[0] ? json_text(name) : json_null();
}

static int64_t note_ended(const struct net_event *event)
{
	connection_count++;
	learn_connection(event);
	return event_log("connection",
			 json_pack("{so so si so sb so so so so}", "name", name_json(event->name),
				   "address", address_json(&event->address), "port", event->port,
				   "server_name", name_json(event->server_name), "proxied",
				   event->proxied != 0, "sent", json_quantity(event->sent),
				   "received", json_quantity(event->received), "duration_ms",
				   json_quantity(event->duration_ms), "error", error_json(event)),
			 NULL);
}

/* The broker waits for us, so a flood of new destinations is slowed to what the log can take. */
static bool hear_broker(int wait_ms)
{
	AUTO_MESSAGE struct message news = { 0 };
	struct error ignored;

	if (message_expect(files[WARDEN_REPORTS], MSG_ANY, "the broker", wait_ms, &news, &ignored) <
	    0) {
		if (errno == EPIPE)
			loop_delay(reports, UNLIMITED);
		return false;
	}
	if (news.type == MSG_NET_DENIED)
		note_denied(&news.net_event);

	const int64_t rest_ms = news.type == MSG_NET_CONNECTION ? note_ended(&news.net_event)
				: news.type == MSG_USE		? uses_note(&news.use)
								: 0;
	if (rest_ms > 0)
		loop_delay(reports, (uint64_t)rest_ms);
	return true;
}

static void on_report(void *unused)
{
	(void)unused;
	hear_broker(0);
}

/* The broker writes this table, so check that the entry is a valid name. */
static void find_name(struct net_event *event)
{
	const int index = name_index(&event->address);
	char stored[NET_NAME_MAX], name[NET_NAME_MAX];

	if (index < 0 ||
	    pread(files[WARDEN_NAMES], stored, sizeof(stored),
		  (off_t)sizeof(((struct name_table *)0)->name[0]) * index) != sizeof(stored) ||
	    !net_name_normalise(stored, strnlen(stored, sizeof(stored)), name))
		return;
	text_copy(event->name, sizeof(event->name), name);
	event->address = (struct address){ 0 };
}

static void take_notes(void *unused)
{
	struct gate_note note;

	(void)unused;
	for (int i = 0; i < NOTES_AT_ONCE && ring_take(&notes, &note, sizeof(note)); i++) {
		const struct net_rules *rules = &grants_access()->rules;
		struct net_event event = { .port = (uint16_t)note.port };

		memcpy(&event.address, note.address, sizeof(event.address));
		find_name(&event);
		if (note.protocol != IPPROTO_TCP)
			event.verdict = NET_NOT_TCP;
		else if (event.name[0])
			event.verdict = net_judge_name(rules, event.name, event.port);
		else
			event.verdict = net_judge_literal(rules, &event.address, event.port, false);
		/* It came just ahead of a grant. */
		if (event.verdict == NET_ALLOWED)
			event.verdict = NET_UNLISTED;
		note_denied(&event);
	}
}

void traffic_catch_up(void)
{
	take_notes(NULL);
	for (int i = 0; i < DRAIN_MAX && hear_broker(0); i++)
		continue;
}

void traffic_finish(void)
{
	while (hear_broker(BROKER_END_MS))
		continue;
	uses_finish();
	take_notes(NULL);
}

static struct gate_entry entry_for(const struct net_rule *rule)
{
	struct gate_entry entry = { .ports = { rule->ports.first, rule->ports.last } };
	uint8_t mask[sizeof(entry.mask)] = { 0 };

	for (unsigned bit = 0; bit < rule->prefix.bits; bit++)
		mask[bit / 8] |= (uint8_t)(0x80U >> bit % 8);
	memcpy(entry.address, &rule->prefix.address, sizeof(entry.address));
	memcpy(entry.mask, mask, sizeof(mask));
	return entry;
}

void traffic_follow(void)
{
	const struct net_rules *rules = &grants_access()->rules;
	const uint32_t next = ~gate->current & 1;
	struct gate_bank *bank = &gate->banks[next];

	bank->count = 0;
	for (size_t i = 0; i < rules->count; i++) {
		const struct net_rule *rule = &rules->item[i];

		if (rule->effect != EFFECT_ALLOW || rule->match == MATCH_NAME ||
		    rule->match == MATCH_BELOW)
			continue;
		if (bank->count < GATE_ADDRESSES)
			bank->entries[bank->count++] = entry_for(rule);
		else
			bank->entries[GATE_ADDRESSES - 1] =
				(struct gate_entry){ .ports = { 1, UINT16_MAX } };
	}
	__atomic_store_n(&gate->current, next, __ATOMIC_RELEASE);
}

uint16_t traffic_own_port(uint64_t since_us)
{
	return gate->own_ns / 1000 >= since_us ? (uint16_t)gate->own_port : 0;
}

json_t *traffic_usage(void)
{
	uint64_t relayed[2] = { 0 };

	if (pread(files[WARDEN_NAMES], relayed, sizeof(relayed),
		  offsetof(struct name_table, relayed)) < 0)
		relayed[0] = relayed[1] = 0;
	return json_pack("{so so so}", "sent", json_quantity(relayed[0]), "received",
			 json_quantity(relayed[1]), "connections", json_quantity(connection_count));
}

int traffic_start(const int *fds)
{
	files = fds;
	gate = mmap(NULL, sizeof(*gate), PROT_READ | PROT_WRITE, MAP_SHARED,
		    fds[WARDEN_GATE_ADDRESSES], 0);
	if (gate == MAP_FAILED || ring_open(&notes, fds[WARDEN_GATE_NOTES], GATE_NOTES_SIZE) < 0)
		return -1;
	traffic_follow();
	reports = loop_watch(fds[WARDEN_REPORTS], LOOP_PACED, on_report, NULL);
	loop_watch(notes.map, LOOP_PACED, take_notes, NULL);
	return 0;
}
