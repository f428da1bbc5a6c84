/* The jail's live grants: putting each in force, and seeing that it really ends. */
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/store/audit.h"
#include "lib/sys/process.h"
#include "libexec/warden/graft.h"
#include "libexec/warden/requests.h"

/* Grants for the same path share one. One within another's path ends with that other. */
struct mounting {
	struct graft graft;
	struct mounting *outer;
	unsigned users;
};

struct granted {
	SLIST_ENTRY(granted) link;
	struct server *server;
	struct grant grant;
	char id[ID_LENGTH + 1];
	struct mounting *mounting;
	const struct client *holder;
	struct event *expiry;
	uint64_t ends_ms;
};

static struct mounting *find_outer(const struct server *server, const struct grant *grant,
				   bool *suffices, struct error *err)
{
	const struct granted *other, *outer = NULL;

	err->text[0] = '\0';
	SLIST_FOREACH(other, &server->grants, link) {
		if (!other->mounting)
			continue;
		if (!path_within(grant->subject, other->grant.subject)) {
			if (path_within(other->grant.subject, grant->subject))
				fail(err,
				     "it would cover the live grant %.300s; release that first",
				     other->grant.text);
		} else if (!outer || strlen(other->grant.subject) > strlen(outer->grant.subject) ||
			   other->mounting->outer == outer->mounting) {
			outer = other;
		}
	}

	const enum reach reach = access_path(&server->jail->access, grant->subject);
	*suffices = outer && (reach == REACH_WRITE || grant->kind == GRANT_READ);
	return outer ? outer->mounting : NULL;
}

static int mount_path(struct granted *granted, const char *ceiling, struct error *err)
{
	struct server *server = granted->server;
	const struct granted *other;
	bool suffices;

	SLIST_FOREACH(other, &server->grants, link) {
		if (text_equal(other->grant.text, granted->grant.text)) {
			granted->mounting = other->mounting;
			granted->mounting->users++;
			return 0;
		}
	}

	struct mounting *outer = find_outer(server, &granted->grant, &suffices, err);
	if (!suffices && err->text[0])
		return -1;
	granted->mounting = xcalloc(1, sizeof(*granted->mounting));
	*granted->mounting = (struct mounting){ .outer = outer, .users = 1 };
	return suffices ? 0
			: graft_add(server->jail, &granted->grant, ceiling,
				    &granted->mounting->graft, err);
}

/*
 * For all but paths, has the jail follow what its access now says. Calls ask there by themselves.
 */
static int enforce(struct server *server, const struct grant *grant, struct error *err)
{
	if (grant->kind == GRANT_NET && network_follow(server->jail) < 0)
		return fail_errno(err, "change the network's BPF program");
	if (grant->kind == GRANT_NET ||
	    (grant->kind == GRANT_LIMIT && grant->limit == KEY_BANDWIDTH))
		brokerage_follow(server);
	else if (grant->kind == GRANT_LIMIT)
		return cgroups_follow(server->jail, err);
	return 0;
}

static void end(struct server *server, struct granted *granted, const char *reason);

/* Returns how many processes it had to kill, or -1. */
static int unmount_path(struct server *server, struct mounting *mounting)
{
	if (--mounting->users)
		return 0;
	for (struct granted *inner = SLIST_FIRST(&server->grants); inner;) {
		if (inner->mounting && inner->mounting->outer == mounting) {
			end(server, inner, "outer_ended");
			inner = SLIST_FIRST(&server->grants);
		} else {
			inner = SLIST_NEXT(inner, link);
		}
	}

	/* The jail's list still has it, and the warden is about to exit. */
	if (server->end)
		return 0;

	const bool covered = mounting->graft.covered;
	const int killed = graft_remove(server->jail, &mounting->graft);
	struct error err;

	if (covered && killed >= 0 && covers_follow(server->jail, NULL, &err) < 0)
		covers_fail(server, &err);
	free(mounting);
	return killed;
}

/*
 * Undoes a grant that is in no list, however far it got. If that cannot be proved, the jail ends.
 */
static int undo(struct granted *granted)
{
	struct server *server = granted->server;
	struct error ignored;

	access_remove(&server->jail->access, &granted->grant);

	const bool memory =
		granted->grant.kind == GRANT_LIMIT && granted->grant.limit == KEY_MEMORY;
	int killed = memory && !server->end ? holders_shrink(server->jail) : 0;
	if (granted->mounting)
		killed = unmount_path(server, granted->mounting);
	else if (!server->end && enforce(server, &granted->grant, &ignored) < 0)
		killed = -1;

	AUTO_FREE char *notice =
		killed < 0 ? xformat("%.300s has ended and is still in use, so the jail ends",
				     granted->grant.text)
			   : xformat("%.300s has ended: what still used it was killed",
				     granted->grant.text);
	if (killed)
		channels_tell(server, notice);
	if (killed < 0)
		server_end(server, "grant_stuck");
	return killed;
}

static void discard(struct granted *granted)
{
	if (granted->expiry)
		event_free(granted->expiry);
	grant_free(&granted->grant);
	free(granted);
}

static void end(struct server *server, struct granted *granted, const char *reason)
{
	SLIST_REMOVE(&server->grants, granted, granted, link);

	const int killed = undo(granted);
	server_audit(server, "grant_end",
		     json_pack("{ss so ss si}", "id", granted->id, "grant",
			       json_text(granted->grant.text), "reason", reason, "killed",
			       killed < 0 ? 0 : killed));
	discard(granted);
}

static void on_expiry(evutil_socket_t none, short what, void *context)
{
	struct granted *granted = context;

	(void)none;
	(void)what;
	end(granted->server, granted, "expired");
}

/* Nothing is granted that has not been logged. */
static int begin(struct granted *granted, const struct grant_order *order, struct error *err)
{
	struct server *server = granted->server;
	struct jail *jail = server->jail;
	const struct timeval life = { (time_t)order->seconds, 0 };

	if (audit_check(err) < 0 ||
	    (grant_is_path(&granted->grant) && mount_path(granted, order->ceiling, err) < 0))
		return -1;
	access_add(&jail->access, &granted->grant);
	granted->expiry = evtimer_new(server->events, on_expiry, granted);
	if (enforce(server, &granted->grant, err) < 0)
		return -1;
	if (!granted->expiry || event_add(granted->expiry, &life) < 0)
		return fail(err, "the warden is out of memory");
	return audit("grant", jail->entry.account, jail->entry.id,
		     json_pack("{ss so sI so so}", "id", granted->id, "grant",
			       json_text(granted->grant.text), "seconds",
			       (json_int_t)order->seconds, "reason", json_text(order->reason),
			       "approver",
			       order->approver ? json_text(order->approver) : json_null()),
		     err);
}

int grant_start(struct server *server, const struct grant_order *order, struct error *err)
{
	struct granted *earlier;

	if (server->jail->access.grant_count == GRANTS_MAX)
		return fail(err, "the jail has %d grants already; release one", GRANTS_MAX);

	struct granted *granted = xcalloc(1, sizeof(*granted));
	*granted = (struct granted){ .server = server,
				     .grant = *order->grant,
				     .holder = order->holder,
				     .ends_ms = clock_ms() + order->seconds * 1000 };
	*order->grant = (struct grant){ 0 };
	text_copy(granted->id, sizeof(granted->id), order->id);
	if (begin(granted, order, err) < 0) {
		undo(granted);
		discard(granted);
		return -1;
	}
	/* Asking again renews a grant, without a gap. */
	SLIST_FOREACH(earlier, &server->grants, link)
		if (!earlier->holder && !granted->holder &&
		    text_equal(earlier->grant.text, granted->grant.text))
			break;
	SLIST_INSERT_HEAD(&server->grants, granted, link);
	if (earlier)
		end(server, earlier, "renewed");
	alerts_count(server, "grant");
	return 0;
}

unsigned grants_end(struct server *server, const char *which, const struct client *holder,
		    const char *reason)
{
	unsigned count = 0;

	/* Ending one may end others, so each search starts afresh. */
	for (struct granted *each = SLIST_FIRST(&server->grants); each;) {
		if (which ? !which[0] || text_equal(which, each->id) ||
				    text_equal(which, each->grant.text)
			  : each->holder == holder) {
			end(server, each, reason);
			count++;
			each = SLIST_FIRST(&server->grants);
		} else {
			each = SLIST_NEXT(each, link);
		}
	}
	return count;
}

json_t *grants_describe(const struct server *server)
{
	const uint64_t now = clock_ms();
	const struct granted *each;
	json_t *all = json_array();

	SLIST_FOREACH(each, &server->grants, link)
		json_array_insert_new(
			all, 0,
			json_pack("{ss so so}", "id", each->id, "grant",
				  json_text(each->grant.text), "seconds",
				  json_quantity(each->ends_ms > now
							? (each->ends_ms - now + 999) / 1000
							: 0)));
	return all;
}
