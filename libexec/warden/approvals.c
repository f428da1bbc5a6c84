/* Requests that wait for an admin. Each is decided once, and is gone if its caller goes. */
#include <sys/param.h>

#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/text.h"
#include "lib/store/audit.h"
#include "lib/sys/file.h"
#include "lib/sys/lock.h"
#include "lib/sys/process.h"
#include "libexec/warden/requests.h"

#define WAIT_SECONDS 300
#define WAIT_SECONDS_MAX 3600
#define SLOTS 8
#define SLOT_REST_MS 60000

struct petition {
	LIST_ENTRY(petition) link;
	struct client *client;
	char id[ID_LENGTH + 1];
	json_t *shown;
	struct event *deadline;
	int queue;
	off_t slot;
};

/*
 * All jails of an account share a file of slots. A request locks one while it waits, and leaves
 * the time there. Unless it is approved, the slot then rests. That bounds the queue and its rate.
 */
static int take_slot(struct petition *petition, struct error *err)
{
	AUTO_FREE char *path =
		xformat("%s/%s", QUEUES_DIR, petition->client->server->jail->entry.account);
	const uint64_t now = clock_ms();

	if (dir_ensure(QUEUES_DIR, 0700, err) < 0)
		return -1;
	for (size_t i = 0; i < SLOTS; i++) {
		AUTO_CLOSE int queue = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
		const off_t slot = (off_t)(i * sizeof(now));
		uint64_t used = 0;

		if (queue < 0)
			return fail_errno(err, "open %s", path);
		if (!file_lock_byte(queue, slot) || pread(queue, &used, sizeof(used), slot) < 0 ||
		    (used && now - used < SLOT_REST_MS) ||
		    pwrite(queue, &now, sizeof(now), slot) < 0)
			continue;
		petition->queue = take_fd(&queue);
		petition->slot = slot;
		return 0;
	}
	return fail(err,
		    "%d requests of this account wait, or were made in the last minute; try later",
		    SLOTS);
}

static void discard(struct petition *petition)
{
	if (petition->deadline)
		event_free(petition->deadline);
	close_fd(&petition->queue);
	json_decref(petition->shown);
	free(petition);
}

static int conclude(struct petition *petition, const char *outcome, const char *admin,
		    struct error *err)
{
	const struct jail_entry *jail = &petition->client->server->jail->entry;
	const int logged = audit("request_end", jail->account, jail->id,
				 json_pack("{ss ss so}", "id", petition->id, "outcome", outcome,
					   "admin", admin ? json_text(admin) : json_null()),
				 err);

	petition->client->petition = NULL;
	LIST_REMOVE(petition, link);
	discard(petition);
	return logged;
}

void petition_withdraw(struct petition *petition)
{
	conclude(petition, "withdrawn", NULL, NULL);
}

static void on_deadline(evutil_socket_t none, short what, void *context)
{
	struct petition *petition = context;
	const struct client *client = petition->client;

	(void)none;
	(void)what;
	conclude(petition, "timeout", NULL, NULL);
	client_refuse(client, "no admin has answered in time");
}

int petition_start(struct client *client, const char *what, uint64_t seconds, struct error *err)
{
	struct server *server = client->server;
	const struct jail_entry *jail = &server->jail->entry;
	const struct timeval wait = {
		MIN(client->request.wait ? client->request.wait : WAIT_SECONDS, WAIT_SECONDS_MAX), 0
	};
	struct petition *petition = xcalloc(1, sizeof(*petition));

	*petition = (struct petition){ .client = client, .queue = -1 };
	petition->deadline = evtimer_new(server->events, on_deadline, petition);
	fail(err, "the warden is out of memory");
	if (!petition->deadline || event_add(petition->deadline, &wait) < 0 ||
	    new_id(server, petition->id, err) < 0 || take_slot(petition, err) < 0) {
		discard(petition);
		return -1;
	}
	petition->shown =
		json_pack("{ss so ss ss ss so so sI}", "id", petition->id, "time", audit_time(),
			  "account", jail->account, "jail", jail->id, "request", what, "seconds",
			  seconds ? json_quantity(seconds) : json_null(), "reason",
			  json_text(client->request.reason), "wait", (json_int_t)wait.tv_sec);
	conceal_fields(petition->shown);
	if (audit("request", jail->account, jail->id, json_copy(petition->shown), err) < 0) {
		discard(petition);
		return -1;
	}
	client->petition = petition;
	LIST_INSERT_HEAD(&server->petitions, petition, link);
	notify(server, "request", petition->shown);
	alerts_count(server, "request");
	client_answer(client, json_pack("{ss sI}", "waiting", petition->id, "wait",
					(json_int_t)wait.tv_sec));
	return 0;
}

int petition_decide(struct server *server, const char *id, bool approved, const char *admin,
		    struct error *err)
{
	static const uint64_t unused = 0;
	struct petition *petition;

	LIST_FOREACH(petition, &server->petitions, link)
		if (text_equal(petition->id, id))
			break;
	if (!petition)
		return fail(err, "no request %.60s is waiting", id);

	struct client *client = petition->client;
	if (!approved) {
		conclude(petition, "denied", admin, NULL);
		client_refuse(client, "an admin has denied the request");
		return 0;
	}
	/* If this fails, the slot rests as after a denial. */
	(void)!pwrite(petition->queue, &unused, sizeof(unused), petition->slot);
	if (conclude(petition, "approved", admin, err) < 0 ||
	    client_fulfil(client, id, admin, err) < 0)
		return client_refuse(client, err->text);
	return 0;
}

json_t *petitions_describe(const struct server *server)
{
	const struct petition *petition;
	json_t *all = json_array();

	LIST_FOREACH(petition, &server->petitions, link)
		json_array_insert(all, 0, petition->shown);
	return all;
}
