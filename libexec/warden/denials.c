/* The jail's recent denials. A repeat is counted, and a flood is logged only in part. */
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/why_line.h"
#include "lib/sys/process.h"
#include "libexec/warden/serve.h"

#define WINDOW_MS 10000
#define LOGGED_PER_WINDOW 100

static void log_denial(struct server *server, struct denial *denial, json_t *details)
{
	json_object_update_new(details, json_pack("{ss so ss sI}", "kind", denial->kind, "what",
						  json_text(denial->what), "reason", denial->reason,
						  "count", (json_int_t)denial->unlogged));
	denial->unlogged = 0;
	server_audit(server, "denial", json_incref(details));
}

void denials_flush(struct server *server)
{
	struct denials *denials = &server->denials;

	for (struct denial *each = denials->recent; each < denials->recent + denials->count;
	     each++) {
		AUTO_JSON json_t *details = json_object();

		if (each->unlogged)
			log_denial(server, each, details);
	}
	if (denials->dropped)
		server_audit(server, "denials_dropped",
			     json_pack("{sI}", "count", (json_int_t)denials->dropped));
	denials->dropped = 0;
	denials->logged = 0;
}

static void on_window_end(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;

	(void)none;
	(void)what;
	denials_flush(server);
	server->denials.in_window = false;
}

/* Moves the denial to the end of the list, where the newest is. */
static struct denial *find_or_add(struct denials *denials, const char *kind, const char *what,
				  const char *reason)
{
	struct denial found = { .kind = kind, .reason = reason }, *recent = denials->recent;
	size_t at = 0;

	text_copy(found.what, sizeof(found.what), what);
	while (at < denials->count &&
	       (!text_equal(recent[at].what, found.what) || !text_equal(recent[at].reason, reason)))
		at++;
	if (at < denials->count) {
		found = recent[at];
	} else if (denials->count < DENIALS_MAX) {
		denials->count++;
	} else {
		denials->dropped += recent[0].unlogged;
		at = 0;
	}
	memmove(recent + at, recent + at + 1, (denials->count - at - 1) * sizeof(found));
	recent[denials->count - 1] = found;
	return &recent[denials->count - 1];
}

void denial_note(struct server *server, const char *kind, const char *what, const char *reason,
		 json_t *details)
{
	struct denials *denials = &server->denials;
	struct denial *denial = find_or_add(denials, kind, what, reason);
	AUTO_JSON json_t *owned = details ? details : json_object();
	const bool fresh = !denial->count || (clock_us() - denial->last_us) / 1000 >= WINDOW_MS;

	denial->count++;
	denial->unlogged++;
	denial->last_us = clock_us();
	if (!denials->in_window)
		denials->in_window = server_after(server, WINDOW_MS, on_window_end, server) == 0;
	if (fresh && denials->logged++ < LOGGED_PER_WINDOW)
		log_denial(server, denial, owned);
	denials->total++;
	alerts_count(server, "denial");
}

void denial_keep(struct server *server, const char *kind, const char *what, const char *reason)
{
	struct denial *denial = find_or_add(&server->denials, kind, what, reason);

	server->denials.total++;
	denial->count++;
	denial->last_us = clock_us();
}

static json_t *explain(const struct server *server, const struct denial *denial)
{
	json_t *answer =
		why_denied(&server->jail->access, denial->kind, denial->what, denial->reason);

	json_object_del(answer, "allowed");
	json_object_update_new(answer,
			       json_pack("{ss so ss so so}", "kind", denial->kind, "what",
					 json_text(denial->what), "reason", denial->reason, "count",
					 json_quantity(denial->count), "seconds_ago",
					 json_quantity((clock_us() - denial->last_us) / 1000000)));
	return answer;
}

json_t *denials_describe(const struct server *server)
{
	json_t *all = json_array();

	for (size_t i = 0; i < server->denials.count; i++)
		json_array_append_new(all, explain(server, &server->denials.recent[i]));
	return all;
}

/* A limit, a request and a tool have each said their piece already. */
char *denials_hint(const struct server *server, uint64_t since_us)
{
	for (size_t i = server->denials.count;
	     i-- && server->denials.recent[i].last_us >= since_us;) {
		const struct denial *denial = &server->denials.recent[i];

		if (!text_among(denial->kind, (const char *const[]){ "net", "syscall", "watch" },
				3))
			continue;

		AUTO_JSON json_t *answer = explain(server, denial);
		AUTO_FREE char *line = why_line(answer);
		return xformat("denied %s %s: %s (more: agentjail why)", denial->kind,
			       json_get_text(answer, "what"), line);
	}
	return NULL;
}
