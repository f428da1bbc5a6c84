#include <poll.h>
#include <stdio.h>
#include <sys/inotify.h>

#include "cli/common/command.h"
#include "cli/grants/follow.h"
#include "cli/grants/pending.h"
#include "cli/grants/refused.h"
#include "cli/host/caller.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/sys/file.h"
#include "lib/sys/json_output.h"

#define LOOK_REST_US 100000

static int list(bool json, struct error *err)
{
	AUTO_JSON json_t *all = pending_gather(NULL, err);
	const json_t *entry;
	size_t index;

	if (!all || json_object_set_new(all, "refused", refused_gather(err)) < 0)
		return -1;
	if (json) {
		json_print(json_incref(all));
		return EXIT_YES;
	}
	pending_print_heading();
	json_array_foreach(json_object_get(all, "given"), index, entry)
		pending_print(entry, "given");
	json_array_foreach(json_object_get(all, "grants"), index, entry)
		pending_print(entry, "granted");
	json_array_foreach(json_object_get(all, "refused"), index, entry)
		refused_print(entry);
	json_array_foreach(json_object_get(all, "waiting"), index, entry)
		pending_print(entry, "waiting");
	return EXIT_YES;
}

static void print_news(json_t *entry, const char *state, bool json)
{
	json_object_set_new(entry, "state", json_string(state));

	AUTO_FREE char *line = json_line(entry);
	if (json)
		(void)fputs(line, stdout);
	else
		pending_print(entry, state);
}

/* `known` has those that waited at the last look, by their ids. */
static int look(json_t **known, bool json, struct error *err)
{
	AUTO_JSON json_t *all = pending_gather(NULL, err);
	AUTO_JSON json_t *before = *known;
	const char *id;
	json_t *entry;
	size_t index;

	*known = json_object();
	json_array_foreach(json_object_get(all, "waiting"), index, entry) {
		json_object_set(*known, json_get_text(entry, "id"), entry);
		if (json_object_del(before, json_get_text(entry, "id")) < 0)
			print_news(entry, "waiting", json);
	}
	json_object_foreach(before, id, entry)
		print_news(entry, "ended", json);
	return all ? 0 : -1;
}

/* A request has its account's queue open while it waits. */
static int stream(bool json, struct error *err)
{
	AUTO_CLOSE int changes = caller_inotify();
	AUTO_JSON json_t *known = json_object();
	struct pollfd sources[] = { { changes, POLLIN, 0 }, { STDOUT_FILENO, 0, 0 } };
	char drained[4096];

	if (dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(QUEUES_DIR, 0700, err) < 0)
		return -1;
	if (inotify_add_watch(changes, QUEUES_DIR, IN_MODIFY | IN_CLOSE_WRITE) < 0)
		return fail_errno(err, "watch %s", QUEUES_DIR);
	while (look(&known, json, err) == 0) {
		if (fflush(stdout) != 0 || poll(sources, COUNT(sources), -1) < 0 ||
		    sources[1].revents)
			return EXIT_YES;
		usleep(LOOK_REST_US);
		if (read(changes, drained, sizeof(drained)) < 0)
			return fail_errno(err, "watch %s", QUEUES_DIR);
	}
	return -1;
}

/* For an owner that runs as herself, so that each decision passes the owner program. */
static bool is_interactive(const struct arguments *arguments)
{
	return !caller_owner() && arguments->option[OPT_FOLLOW] && !arguments->option[OPT_JSON] &&
	       isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

static int requests(const struct arguments *arguments, struct error *err)
{
	if (is_interactive(arguments))
		return follow_requests(err);
	return (arguments->option[OPT_FOLLOW] ? stream : list)(arguments->option[OPT_JSON], err);
}

const struct command_spec requests_command = {
	.name = "requests",
	.synopsis = "[-f] [--json]",
	.summary = "List the requests that wait, and the live grants",
	.help = "Lists what agents wait for, what they have been granted, and what they were "
		"refused in\n"
		"the last hour. A reason is the agent's own claim: judge by what is asked for.\n\n"
		"  -f, --follow  Show each request as it comes. On a terminal, one key decides "
		"it.\n",
	.options = TAKES(OPT_JSON) | TAKES(OPT_FOLLOW),
	.needs_root = true,
	.stays_with_caller = is_interactive,
	.run = requests,
};
