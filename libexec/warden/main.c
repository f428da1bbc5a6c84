/*
 * The warden: one for each jail, with a uid of its own, no files and a short list of system calls.
 * It hears all that the agent says, explains denials, and asks the monitor for what needs root.
 */
#include <fcntl.h>
#include <signal.h>

#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/proto/helper.h"
#include "lib/proto/parent.h"
#include "lib/proto/policy_copy.h"
#include "lib/sys/isolation.h"
#include "lib/sys/strings_file.h"
#include "libexec/warden/channels.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/idle.h"
#include "libexec/warden/learn.h"
#include "libexec/warden/loopback.h"
#include "libexec/warden/monitor.h"
#include "libexec/warden/notices.h"
#include "libexec/warden/programs.h"
#include "libexec/warden/requests.h"
#include "libexec/warden/traffic.h"
#include "libexec/warden/unattended.h"
#include "libexec/warden/upkeep.h"
#include "libexec/warden/uses.h"
#include "libexec/warden/watching.h"

#define MEMORY_MAX (256 * MIB)

static int fds[WARDEN_FDS];

static void report_limits(void *unused)
{
	(void)unused;
	channels_report(meter_read());
}

static void catch_up(void)
{
	notices_hear();
	report_limits(NULL);
	traffic_catch_up();
	programs_catch_up();
	watching_catch_up();
}

static void accept_channel(void *listener)
{
	const int socket = loop_accept(*(const int *)listener);

	if (socket >= 0)
		channels_add(socket, listener == &fds[WARDEN_SUDO]);
}

/* The monitor's notices of what it has changed come before the command is judged. */
static void prepare_for_command(void)
{
	upkeep_before_command();
	notices_hear();
}

static void accept_client(void *unused)
{
	const int socket = loop_accept(fds[WARDEN_REQUESTS]);

	(void)unused;
	if (socket >= 0)
		requests_add(socket);
}

static int take_plan(struct message *plan, struct error *err)
{
	if (message_expect(PARENT_FD, MSG_WARDEN_ID, "the builder", -1, plan, err) < 0)
		return -1;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (dup2(STDIN_FILENO, fd) < 0)
			return fail_errno(err, "detach the warden");
	loop_start();
	if (isolate_as(plan->uid, "warden", MEMORY_MAX, err) < 0 ||
	    message_expect(PARENT_FD, MSG_WARDEN, "the builder", -1, plan, err) < 0)
		return -1;
	for (size_t i = 0; i < WARDEN_FDS; i++) {
		fds[i] = plan->fds[i];
		if (!(plan->warden.present >> i & 1))
			close_fd(&fds[i]);
	}
	return 0;
}

static int start(struct error *err)
{
	static struct warden_plan plan;
	struct message order;
	struct access *access =
		take_plan(&order, err) < 0 ? NULL : policy_copy_open(fds[WARDEN_POLICY], err);

	if (!access)
		return -1;
	plan = order.warden;
	monitor_connect(fds[WARDEN_OPERATIONS], fds[WARDEN_ANSWERS]);
	grants_start(access, fds[WARDEN_GIT], channels_tell);
	if (notices_start(PARENT_FD, fds[WARDEN_SECRETS]) < 0 || traffic_start(fds) < 0 ||
	    watching_start(fds[WARDEN_WATCH_EVENTS], fds[WARDEN_WATCH_LOSSES], notices_hear) < 0 ||
	    fcntl(fds[WARDEN_INIT], F_SETFL, O_NONBLOCK) < 0 ||
	    fcntl(PARENT_FD, F_SETFL, O_NONBLOCK) < 0)
		return fail_errno(err, "start the warden");
	learn_start(fds[WARDEN_LEARNED]);
	uses_start(channels_tell);
	unattended_start(plan.account, plan.id, channels_tell);
	meter_start(fds, report_limits);
	channels_start(&(struct channels_setup){ fds[WARDEN_INIT], fds[WARDEN_SECRETS], plan.uid,
						 plan.command_wait_ms, catch_up, notices_hear,
						 prepare_for_command, upkeep_note_empty });
	requests_start(&(struct requests_setup){ plan.account, plan.id, policy_copy_read, catch_up,
						 notices_hear, traffic_usage });
	upkeep_start(fds[WARDEN_HOST_CHANGES]);
	loopback_start(fds);
	idle_start(fds[WARDEN_LOOPBACK]);
	loop_watch(fds[WARDEN_CHANNELS], 0, accept_channel, &fds[WARDEN_CHANNELS]);
	if (fds[WARDEN_SUDO] >= 0)
		loop_watch(fds[WARDEN_SUDO], LOOP_PACED, accept_channel, &fds[WARDEN_SUDO]);
	loop_watch(fds[WARDEN_REQUESTS], LOOP_PACED, accept_client, NULL);
	if (fds[WARDEN_CALLER] >= 0)
		channels_add_tool(fds[WARDEN_CALLER], fds[WARDEN_LAUNCH]);
	return loop_check() < 0 || message_send_bare(PARENT_FD, MSG_OK) < 0
		       ? fail_errno(err, "start the warden")
		       : 0;
}

/* Returns how many commands were still running. */
static unsigned finish(const char *reason)
{
	static const struct {
		const char *reason;
		enum key_id limit;
	} limits[] = { { "max_time", KEY_MAX_TIME },
		       { "idle_timeout", KEY_IDLE_TIMEOUT },
		       { "host_disk", HOST_DISK } };

	report_limits(NULL);
	for (size_t i = 0; i < COUNT(limits); i++)
		if (text_equal(reason, limits[i].reason))
			channels_report(LIMIT_BIT(limits[i].limit));

	const unsigned cut =
		channels_end(text_equal(reason, "killed") ? "the admin has ended this jail"
			     : text_equal(reason, "restart")
				     ? "this jail was restarted; the next login gets a fresh one"
				     : NULL);
	traffic_finish();
	while (watching_catch_up())
		continue;
	programs_finish();
	denials_flush();
	return cut;
}

int main(void)
{
	struct error err;

	if (!helper_has_parent()) {
		report("the warden is started by the builder alone");
		return 2;
	}
	(void)signal(SIGPIPE, SIG_IGN);
	if (start(&err) < 0) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return 1;
	}
	while (!loop_ended())
		loop_turn(true);
	if (!notices_end()) {
		monitor_tell(OP_END, "error", NULL, NULL);
		return 1;
	}
	/* After a restart too, a client has yet to hear of its command's end. */
	return finish(notices_end()) || text_equal(notices_end(), "restart") ? EXIT_COMMANDS_CUT
									     : 0;
}
