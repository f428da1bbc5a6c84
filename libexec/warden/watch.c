/* `watch = yes`: has the BPF LSM program loaded, and logs what it reports. */
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/pattern.h"
#include "lib/base/text.h"
#include "lib/proto/bpf.h"
#include "lib/sys/memfile.h"
#include "lib/sys/trusted.h"
#include "libexec/warden/serve.h"

#define EVENTS_AT_ONCE 256

static const struct {
	const char *event, *act, *subject;
} kinds[WATCH_KINDS] = {
	[WATCH_EXEC] = { "exec", NULL, "path" },
	[WATCH_SENSITIVE_READ] = { "sensitive", "read", "path" },
	[WATCH_SENSITIVE_WRITE] = { "sensitive", "write", "path" },
	[WATCH_SET_ID_PROGRAM] = { "privilege", "set_id_program", "path" },
	[WATCH_SET_ID_MODE] = { "privilege", "set_id_mode", "process" },
	[WATCH_SET_UID] = { "privilege", "set_uid", "process" },
	[WATCH_PTRACE] = { "privilege", "ptrace", "process" },
	[WATCH_BLOCKED_PATH] = { "blocked", "open", "path" },
	[WATCH_BLOCKED_ANONYMOUS] = { "blocked", "anonymous_exec", "path" },
};

static int list_rules(const struct jail *jail, struct strings *rules, struct error *err)
{
	const struct strings *hidden = &jail->access.hidden;
	AUTO_FREE char *text = file_read_trusted(DATADIR "/watch.list", NULL, err);
	AUTO_STRINGS struct strings words = { 0 };

	if (!text)
		return -1;
	text_words(text, &words);
	for (size_t i = 0; i < words.count; i++) {
		const bool writes = words.item[i][0] == '>';
		const char *written = words.item[i] + writes;
		AUTO_FREE char *path = written[0] == '~'
					       ? xformat("%s%s", jail->access.home, written + 1)
					       : xstrdup(written);

		/* The longest match counts, so none may lie beneath one that blocks. */
		if (access_path(&jail->access, path) != REACH_HIDDEN)
			strings_take(
				rules,
				xformat("%d%s", writes ? RULE_REPORT_WRITES : RULE_REPORT, path));
	}
	for (size_t i = 0; i < hidden->count; i++)
		if (pattern_is_plain(hidden->item[i]))
			strings_take(rules, xformat("%d%s", RULE_BLOCK, hidden->item[i]));
	return 0;
}

int watch_attach(struct jail *jail, struct error *err)
{
	AUTO_STRINGS struct strings rules = { 0 };
	AUTO_CLOSE int socket = -1;
	struct message answer;
	struct stat namespace;

	if (!jail_is_watched(jail))
		return 0;

	AUTO_CLOSE int pids =
		list_rules(jail, &rules, err) < 0 ? -1 : init_namespace(jail, "pid", err);
	if (pids < 0)
		return -1;

	AUTO_CLOSE int file = strings_pack(&rules);
	const pid_t loader = file < 0 || fstat(pids, &namespace) < 0
				     ? -1
				     : helper_start(WATCH_PATH, -1, &socket);
	if (loader < 0)
		return fail_errno(err, "start %s", WATCH_PATH);
	message_send(socket, &(struct message){ .type = MSG_WATCH,
						.pid_namespace = (uint32_t) namespace.st_ino,
						.fds = { jail->cgroups[CGROUP_JAIL], file } });

	const int loaded = message_expect(socket, MSG_WATCHING, "the BPF loader", -1, &answer, err);
	waitpid(loader, NULL, 0);
	if (loaded < 0)
		return fail_within(err, "watch = yes");
	jail->watch_losses = mmap(NULL, WATCH_KINDS * sizeof(uint64_t), PROT_READ, MAP_SHARED,
				  answer.fds[WATCHING_LOSSES], 0);
	if (jail->watch_losses == MAP_FAILED ||
	    ring_open(&jail->watch, answer.fds[WATCHING_EVENTS], WATCH_RING_SIZE) < 0)
		return fail_errno(err, "read what is watched");
	return 0;
}

/* The environment lies behind the last of them, and is left out. */
static json_t *arguments_json(const struct watch_event *event)
{
	const size_t end = MIN(event->length, sizeof(event->arguments));
	json_t *all = json_array();

	for (size_t at = 0, length; at < end && json_array_size(all) < event->argument_count;
	     at += length + 1) {
		AUTO_FREE char *text = text_escape(
			event->arguments + at, length = strnlen(event->arguments + at, end - at));

		json_array_append_new(all, json_string(text));
	}
	return all;
}

static void log_event(struct server *server, const struct watch_event *event)
{
	const size_t kind = event->kind % WATCH_KINDS;
	AUTO_FREE char *subject = xstrndup(event->path, sizeof(event->path));
	json_t *details = json_pack("{si ss* so}", "pid", (int)event->pid, "act", kinds[kind].act,
				    kinds[kind].subject, json_text(subject));

	if (kind == WATCH_EXEC)
		json_object_update_new(details,
				       json_pack("{so sI}", "arguments", arguments_json(event),
						 "count", (json_int_t)event->argument_count));
	server_audit(server, kinds[kind].event, details);
	if (kind == WATCH_BLOCKED_PATH || kind == WATCH_BLOCKED_ANONYMOUS)
		denial_keep(server, "watch", subject,
			    kind == WATCH_BLOCKED_PATH ? "hide" : "anonymous_exec");
}

static void log_losses(struct server *server)
{
	for (size_t kind = 0; kind < WATCH_KINDS; kind++) {
		const uint64_t count = server->jail->watch_losses[kind] - server->watch_lost[kind];

		server->watch_lost[kind] += count;
		if (count)
			server_audit(server, "watch_lost",
				     json_pack("{ss sI}", "kind", kinds[kind].event, "count",
					       (json_int_t)count));
		for (uint64_t i = 0; i < MIN(count, EVENTS_AT_ONCE); i++)
			alerts_count(server, kinds[kind].event);
	}
}

bool watch_catch_up(struct server *server)
{
	static struct watch_event event;
	int count = 0;

	if (!jail_is_watched(server->jail))
		return false;
	for (; count < EVENTS_AT_ONCE && ring_take(&server->jail->watch, &event, sizeof(event));
	     count++)
		log_event(server, &event);
	log_losses(server);
	return count == EVENTS_AT_ONCE;
}

static void on_events(evutil_socket_t ring, short what, void *server)
{
	(void)ring;
	(void)what;
	watch_catch_up(server);
	server_pace(server);
}

int watch_start(struct server *server)
{
	return jail_is_watched(server->jail)
		       ? server_watch(server, server->jail->watch.map, EV_READ, on_events)
		       : 0;
}
