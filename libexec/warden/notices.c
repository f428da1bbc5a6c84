#include "libexec/warden/notices.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/policy/why.h"
#include "lib/proto/policy_copy.h"
#include "lib/sys/strings_file.h"
#include "libexec/warden/channels.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/idle.h"
#include "libexec/warden/learn.h"
#include "libexec/warden/partings.h"
#include "libexec/warden/programs.h"
#include "libexec/warden/requests.h"
#include "libexec/warden/traffic.h"
#include "libexec/warden/upkeep.h"
#include "libexec/warden/uses.h"

static int from_monitor, secrets_file;
static char *end;

static void note_call(const struct call_notice *call)
{
	AUTO_FREE char *name = call->number < 0 ? NULL : syscall_name(call->number);

	if (name && call->verdict == CALL_LEARNED)
		learn("syscall", name);
	if (name && call->verdict > CALL_LEARNED)
		denial_note("syscall", name, why_call_reason(call->verdict), NULL);
	if (call->path[0] == '/')
		learn_missing(call->path);
}

/* The gate follows before the client hears that it has a grant. */
static void note_request(struct message *notice)
{
	const bool ended = notice->type == MSG_NEWS && notice->news.kind == NEWS_ENDED;

	if (notice->type == MSG_GRANTED)
		grants_add(&notice->granted, policy_copy_read);
	if (ended)
		grants_remove(notice->news.id);
	if (ended && notice->news.text[0])
		channels_tell(notice->news.text);
	traffic_follow();
	requests_hear(notice);
}

static int read_secrets(void)
{
	static off_t known;
	AUTO_STRINGS struct strings secrets = { 0 };

	if (strings_read(secrets_file, known, &secrets) < 0)
		return -1;
	for (size_t i = 0; i < secrets.count; i++) {
		conceal_secret(secrets.item[i]);
		known += (off_t)strlen(secrets.item[i]) + 1;
	}
	return 0;
}

static void take_policy(int file)
{
	struct error ignored;
	struct access *access = read_secrets() < 0 ? NULL : policy_copy_open(file, &ignored);

	if (!access) {
		loop_end("error");
		return;
	}
	policy_copy_close(grants_move(access));
	traffic_follow();
	idle_follow();
	upkeep_follow();
}

static void take(struct message *notice)
{
	switch (notice->type) {
	case MSG_LOGIN:
		channels_note_login(notice->fds[0], notice->result.text);
		break;
	case MSG_POLICY:
		take_policy(notice->fds[0]);
		break;
	case MSG_CALL:
		note_call(&notice->call);
		break;
	case MSG_PROGRAM:
		programs_note(&notice->program);
		break;
	case MSG_CLOSING:
	case MSG_FAILING:
		partings_hear(notice);
		break;
	case MSG_CLIENT:
		requests_add(take_fd(&notice->fds[0]));
		break;
	case MSG_QUESTION:
		requests_answer_admin(notice->fds[0], &notice->request);
		break;
	case MSG_PROXY_END:
		traffic_catch_up();
		uses_finish();
		break;
	case MSG_END:
		end = xstrdup(notice->text.text);
		loop_end(end);
		break;
	default:
		note_request(notice);
	}
}

/* No more than the socket holds, since a flood of calls would otherwise keep us here. */
void notices_hear(void)
{
	for (int i = 0; i < 256; i++) {
		AUTO_MESSAGE struct message notice = { 0 };
		const int got = message_receive(from_monitor, &notice);

		if (got == 0 || (got < 0 && errno != EAGAIN))
			loop_end("error");
		if (got <= 0)
			return;
		take(&notice);
	}
}

static void on_notice(void *unused)
{
	(void)unused;
	notices_hear();
}

int notices_start(int socket, int secrets)
{
	secrets_file = secrets;
	from_monitor = socket;
	loop_watch(socket, 0, on_notice, NULL);
	return read_secrets();
}

const char *notices_end(void)
{
	return end;
}
