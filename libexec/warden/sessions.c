/* The logins that are in a jail: one conversation with pam_agentjail each. All of them are root. */
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/store/audit.h"
#include "lib/store/forced_commands.h"
#include "lib/store/revoked_keys.h"
#include "lib/sys/process.h"
#include "libexec/warden/serve.h"

#define KEYS_MAX 256
#define JOIN_MS 1000

struct session {
	LIST_ENTRY(session) link;
	struct server *server;
	struct event *readable;
	int socket;
	int lifeline; /* closing it kills sshd's child */
	bool attached;
	struct login login;
};

/* One that is `joining` is checked and counted under one lock, as others may come with it. */
static int update_listing(const struct server *server, bool joining, struct error *err)
{
	const struct jail *jail = server->jail;
	AUTO_CLOSE int lock = registry_lock(err);

	if (lock < 0 || (joining && jail_check_connections(jail, server->session_count, err) < 0))
		return -1;
	json_object_set_new(jail->listing, "connections",
			    json_integer(server->session_count + joining));
	return registry_update(jail->registration, jail->listing, err);
}

static void leave(struct session *session, const char *reason)
{
	struct server *server = session->server;
	struct error ignored;

	/* The last one's socket closes with the jail, which is what the module waits for. */
	if (server->session_count == 1 && !server_linger(server)) {
		server_end(server, reason);
		return;
	}
	LIST_REMOVE(session, link);
	server->session_count--;
	update_listing(server, false, &ignored);
	if (session->attached)
		audit("logout", server->jail->entry.account, server->jail->entry.id,
		      json_pack("{so}", "source", json_text(session->login.source)), NULL);
	event_free(session->readable);
	close_fd(&session->socket);
	close_fd(&session->lifeline);
	free(session);
}

/* For `key remove`, which ends every jail that the key has been in. */
static int note_key(const struct server *server, const char *key, struct error *err)
{
	json_t *known = json_object_get(server->jail->listing, "keys");

	if (key && !json_array_has_text(known, key)) {
		if (json_array_size(known) >= KEYS_MAX)
			return fail(err, "%d keys have been in this jail already", KEYS_MAX);
		json_array_append_new(known, json_string(key));
	}
	return update_listing(server, false, err);
}

static int attach(struct session *session, const struct login *login, struct error *err)
{
	struct server *server = session->server;
	const struct jail *jail = server->jail;
	AUTO_CREDENTIAL struct credential credential = { 0 };

	AUTO_STRINGS struct strings forced = { 0 };
	if (credential_parse(login->key, &credential, err) < 0 ||
	    forced_commands_read(&jail->account, &forced, err) < 0)
		return -1;
	/* Only now, since the logins that are open go by this list too. */
	strings_free(&server->forced_commands);
	server->forced_commands = forced;
	forced = (struct strings){ 0 };

	AUTO_FREE char *fingerprint = credential_fingerprint(&credential);
	if (note_key(server, credential.key, err) < 0 ||
	    (fingerprint && key_check_barred(jail->entry.account, fingerprint, err) < 0) ||
	    audit("login", jail->entry.account, jail->entry.id,
		  json_pack("{so so ss sb ss? ss?}", "service", json_text(login->service), "source",
			    json_text(login->source), "profile",
			    policy_value(&jail->policy, KEY_PROFILE)->text, "joined",
			    server->attached, "key", fingerprint, "key_id", credential.key_id),
		  err) < 0)
		return -1;
	session->attached = server->attached = true;
	server->active_ms = clock_ms();
	return message_send_bare(session->socket, MSG_OK) < 0 ? fail_errno(err, "answer sshd") : 0;
}

static int let_in(struct session *session, pid_t child, struct error *err)
{
	const struct jail *jail = session->server->jail;
	AUTO_MESSAGE struct message entry = {
		.type = MSG_ENTRY,
		.fds = { -1, -1, -1, -1 },
		.fd_count = ENTRY_FDS,
	};
	int *fds = entry.fds, lifeline[2];

	if ((fds[ENTRY_NETWORK] = init_namespace(jail, "net", err)) < 0 ||
	    (fds[ENTRY_VESTIBULE] = vestibule_open(jail, child, err)) < 0)
		return -1;
	fds[ENTRY_CGROUP] =
		openat(jail->cgroups[CGROUP_JAIL], "cgroup.procs", O_WRONLY | O_CLOEXEC);
	if (fds[ENTRY_CGROUP] < 0 || pipe2(lifeline, O_CLOEXEC) < 0)
		return fail_errno(err, "prepare the connection's entry");
	fds[ENTRY_LIFELINE] = lifeline[0];
	session->lifeline = lifeline[1];
	return message_send(session->socket, &entry) < 0 ? fail_errno(err, "answer sshd") : 0;
}

static void hear_module(evutil_socket_t socket, short what, void *context)
{
	struct session *session = context;
	AUTO_MESSAGE struct message message = { 0 };
	struct error err;
	const int got = message_receive(socket, &message);
	int result;

	(void)what;
	if (got == 0) {
		leave(session, "logout");
		return;
	}
	if (got < 0)
		result = fail_errno(&err, "hear from pam_agentjail");
	else if (message.type == MSG_ATTACH && !session->attached)
		result = attach(session, &message.login, &err);
	else if (message.type == MSG_ENTER && session->attached && session->lifeline < 0)
		result = let_in(session, message.pid, &err);
	else
		result = fail(&err, "%s",
			      message.type == MSG_REFUSED ? message.text.text
							  : "pam_agentjail spoke out of turn");
	if (result < 0) {
		refuse_login(socket, &session->login, err.text);
		leave(session, "refused");
	}
}

int session_add(struct server *server, int socket, const struct login *login)
{
	struct session *session = xcalloc(1, sizeof(*session));

	*session = (struct session){
		.server = server, .socket = socket, .lifeline = -1, .login = *login
	};
	session->readable =
		event_new(server->events, socket, EV_READ | EV_PERSIST, hear_module, session);
	if (!session->readable || event_add(session->readable, NULL) < 0) {
		if (session->readable)
			event_free(session->readable);
		free(session);
		return -1;
	}
	LIST_INSERT_HEAD(&server->sessions, session, link);
	server->session_count++;
	/* Neither side may go on waiting. We hear the end next. */
	if (message_send_bare(socket, MSG_OPENED) < 0) {
		struct error err;

		fail_errno(&err, "answer sshd");
		message_send_text(socket, MSG_REFUSED, 0, err.text);
		shutdown(socket, SHUT_RDWR);
	}
	return 0;
}

static int take_over(struct server *server, struct message *join, struct error *err)
{
	struct error ignored;

	if (update_listing(server, true, err) < 0)
		return -1;
	if (session_add(server, join->fds[0], &join->login) < 0) {
		fail_errno(err, "take the login");
		update_listing(server, false, &ignored);
		return -1;
	}
	join->fds[0] = -1;
	return 0;
}

/* A caller that is not answered tries again, and makes a new jail if this one has ended. */
void sessions_accept(evutil_socket_t door, short what, void *context)
{
	AUTO_CLOSE int caller = server_accept(context, door, SOCK_NONBLOCK);
	AUTO_MESSAGE struct message join = { 0 };
	struct error err;

	(void)what;
	if (caller < 0 || poll(&(struct pollfd){ caller, POLLIN, 0 }, 1, JOIN_MS) != 1 ||
	    message_receive(caller, &join) <= 0)
		return;
	if (join.type == MSG_ADMIN)
		requests_hear_admin(context, caller, &join.request);
	if (join.type != MSG_JOIN)
		return;
	if (take_over(context, &join, &err) < 0)
		refuse_login(join.fds[0], &join.login, err.text);
	message_send_bare(caller, MSG_OK);
}

void sessions_turn_away(const struct server *server)
{
	AUTO_FREE char *reason = xformat("the jail ended during the login (%s)", server->end);
	const struct session *session;

	if (text_equal(server->end, "logout") || text_equal(server->end, "refused"))
		return;
	LIST_FOREACH(session, &server->sessions, link)
		if (!session->attached)
			refuse_login(session->socket, &session->login, reason);
}

void sessions_await_end(const struct server *server, int most_ms)
{
	const uint64_t deadline = clock_ms() + (uint64_t)most_ms;
	const struct session *session;

	LIST_FOREACH(session, &server->sessions, link) {
		struct pollfd closed = { .fd = session->socket, .events = POLLRDHUP };
		const uint64_t now = clock_ms();

		if (now < deadline)
			poll(&closed, 1, (int)(deadline - now));
	}
}
