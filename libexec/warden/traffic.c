/* What the broker and the gate report, turned into denials and the audit log's events. */
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "libexec/warden/serve.h"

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

void traffic_denied(struct server *server, const struct net_event *event)
{
	AUTO_FREE char *what =
		target_text(event->server_name[0] ? event->server_name : event->name, event);

	denial_note(server, "net", what, net_verdict_name(event->verdict),
		    json_pack("{so}", "address", address_json(&event->address)));
	server_pace(server);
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

void traffic_ended(struct server *server, const struct net_event *event)
{
	server->connection_count++;
	learn_connection(server, event);
	server_audit(server, "connection",
		     json_pack("{so so si so sb so so so so}", "name", name_json(event->name),
			       "address", address_json(&event->address), "port", event->port,
			       "server_name", name_json(event->server_name), "proxied",
			       event->proxied != 0, "sent", json_quantity(event->sent), "received",
			       json_quantity(event->received), "duration_ms",
			       json_quantity(event->duration_ms), "error", error_json(event)));
}

/* The table is the broker's to write, so a name in it counts only if it is one. */
static void find_name(const struct network *network, struct net_event *event)
{
	const int index = name_index(&event->address);
	char stored[NET_NAME_MAX], name[NET_NAME_MAX];

	if (index < 0 ||
	    pread(network->names, stored, sizeof(stored),
		  (off_t)sizeof(((struct name_table *)0)->name[0]) * index) != sizeof(stored) ||
	    !net_name_normalise(stored, strnlen(stored, sizeof(stored)), name))
		return;
	text_copy(event->name, sizeof(event->name), name);
	event->address = (struct address){ 0 };
}

void traffic_catch_up(struct server *server)
{
	const struct network *network = &server->jail->network;
	const struct net_rules *rules = &server->jail->access.rules;
	struct gate_note note;

	for (int i = 0; i < NOTES_MAX && ring_take(&network->gate.notes, &note, sizeof(note));
	     i++) {
		struct net_event event = { .address = note.address, .port = (uint16_t)note.port };

		find_name(network, &event);
		if (note.protocol != IPPROTO_TCP)
			event.verdict = NET_NOT_TCP;
		else if (event.name[0])
			event.verdict = net_judge_name(rules, event.name, event.port);
		else
			event.verdict = net_judge_literal(rules, &event.address, event.port, false);
		/* It came just ahead of a grant. */
		if (event.verdict == NET_ALLOWED)
			event.verdict = NET_UNLISTED;
		traffic_denied(server, &event);
	}
}

static void on_notes(evutil_socket_t ring, short what, void *context)
{
	(void)ring;
	(void)what;
	traffic_catch_up(context);
}

json_t *traffic_usage(const struct server *server)
{
	uint64_t relayed[2] = { 0 };

	if (pread(server->jail->network.names, relayed, sizeof(relayed),
		  offsetof(struct name_table, relayed)) < 0)
		relayed[0] = relayed[1] = 0;
	return json_pack("{so so so}", "sent", json_quantity(relayed[0]), "received",
			 json_quantity(relayed[1]), "connections",
			 json_quantity(server->connection_count));
}

int traffic_start(struct server *server)
{
	brokerage_start(server);
	return server_watch(server, server->jail->network.gate.notes.map, EV_READ, on_notes);
}
