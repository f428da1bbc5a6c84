#include "libexec/root/monitor/control.h"

#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/sys/loop.h"
#include "libexec/root/monitor/approvals.h"
#include "libexec/root/monitor/grants.h"
#include "libexec/root/monitor/jail.h"
#include "libexec/root/monitor/logins.h"
#include "libexec/root/monitor/notices.h"
#include "libexec/root/monitor/refit.h"

#define HEAR_MS 1000

/* What the admin approves and revokes comes from us, and never from the warden. */
static json_t *decide(const struct request *request, struct error *err)
{
	const char *id = request->text;

	if (request->verb == VERB_GRANTS)
		return json_pack("{sb so so}", "ok", true, "grants", grants_describe(), "waiting",
				 approvals_describe());
	if (request->verb != VERB_REVOKE
		    ? approvals_decide(request, err) < 0
		    : !grants_end(id, "revoked") && fail(err, "there is no live grant %.60s", id))
		return json_pack("{sb so}", "ok", false, "error", json_text(err->text));
	return json_pack("{sb sb}", "ok", true, "jail_ended", loop_ended() != NULL);
}

static void hear_admin(int admin, const struct request *request)
{
	struct error err;

	if (request->verb == VERB_GRANTS ||
	    (request->verb >= VERB_APPROVE && request->verb <= VERB_REVOKE)) {
		AUTO_JSON json_t *answer = decide(request, &err);
		/* In UTF-8, since ASCII escapes could make it too long for one message. */
		AUTO_FREE char *line = json_dumps(answer, JSON_COMPACT);

		if (line)
			send(admin, line, strlen(line), MSG_NOSIGNAL);
	} else if (notices_have_room()) {
		notice_send(&(struct message){
			.type = MSG_QUESTION, .request = *request, .fds = { admin } });
	}
}

/* A builder that is not answered tries again, and makes a new jail if this one has ended. */
static void hear(void *unused)
{
	AUTO_CLOSE int caller = loop_accept(jail->fds[FD_CONTROL]);
	AUTO_MESSAGE struct message message = { 0 };
	struct error err;

	(void)unused;
	if (caller < 0 || message_expect(caller, MSG_ANY, "root", HEAR_MS, &message, &err) < 0)
		return;
	if (message.type == MSG_ADMIN)
		hear_admin(caller, &message.request);
	if (message.type == MSG_JOIN)
		logins_add(take_fd(&message.fds[0]), &message.login);
	if (message.type == MSG_RELOAD && refit(message.fds[0], &err) < 0)
		message_send_text(caller, MSG_REFUSED, 0, err.text);
	else if (message.type != MSG_ADMIN)
		message_send_bare(caller, MSG_OK);
}

void control_start(void)
{
	loop_watch(jail->fds[FD_CONTROL], 0, hear, NULL);
}
