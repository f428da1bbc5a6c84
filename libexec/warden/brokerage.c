/*
 * Starts the broker when the jail first wants the network, and again whenever it has died. It is
 * below us: what it says is checked, and only ever logged.
 */
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "lib/base/cleanup.h"
#include "lib/store/audit_budget.h"
#include "lib/sys/file.h"
#include "lib/sys/mounts.h"
#include "lib/sys/process.h"
#include "libexec/warden/serve.h"
#include "libexec/warden/tree.h"

#define RESTART_MS 250
#define ANSWER_MS 2000
#define REFRESH_MS 100
#define DRAIN_MAX 512 /* more than the socket holds */

/* All that the broker sees of the host, as copies. */
static const char *const host_files[] = { "/etc/resolv.conf", "/etc/hosts", "/etc/gai.conf",
					  "/etc/host.conf" };

static int refresh_files(struct brokerage *brokerage)
{
	const struct tree tree = { brokerage->root, 0, 0, 0755 };

	brokerage->refreshed_ms = clock_ms();
	for (size_t i = 0; i < COUNT(host_files); i++) {
		AUTO_CLOSE int file = open(host_files[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		struct stat host, copy;

		/* A copy has the time of the file's last change, to tell whether it is current. */
		if (file < 0 || fstat(file, &host) < 0 ||
		    (fstatat(tree.top, host_files[i] + 1, &copy, 0) == 0 &&
		     memcmp(&copy.st_mtim, &host.st_ctim, sizeof(host.st_ctim)) == 0))
			continue;
		if (tree_copy(&tree, "/new", 0444, file) < 0 ||
		    utimensat(tree.top, "new", (struct timespec[]){ host.st_ctim, host.st_ctim },
			      0) < 0 ||
		    renameat(tree.top, "new", tree.top, host_files[i] + 1) < 0)
			return -1;
	}
	return 0;
}

static int make_root(const struct jail *jail, struct brokerage *brokerage)
{
	brokerage->root = mount_new(
		"tmpfs",
		jail_mac(jail) == MAC_SELINUX
			? "mode=755 size=64m context=system_u:object_r:agentjail_resolver_t:s0"
			: "mode=755 size=64m",
		MOUNT_PLAIN | MOUNT_ATTR_NOEXEC);

	const struct tree tree = { brokerage->root, 0, 0, 0755 };
	if (tree.top < 0 || tree_file(&tree, "/etc/nsswitch.conf", 0444, "hosts: files dns\n") < 0)
		return -1;
	return refresh_files(brokerage);
}

static int send_rules(const struct server *server)
{
	const struct net_rules *rules = &server->jail->access.rules;
	AUTO_CLOSE int file = memfd_create("rules", MFD_CLOEXEC);
	const struct message order = { .type = MSG_RULES,
				       .bandwidth = jail_setting(server->jail, KEY_BANDWIDTH),
				       .fds = { file } };

	if (file < 0 || file_write_fd(file, rules->item, rules->count * sizeof(*rules->item)) < 0)
		return -1;
	return message_send(server->brokerage.socket, &order);
}

static void listen_for_use(evutil_socket_t none, short what, void *context);

/* Its connections are reset as it goes. The jail's next ones wait for its successor. */
static void lose_broker(struct server *server, const char *reason)
{
	struct brokerage *brokerage = &server->brokerage;
	const uint64_t lived_ms = clock_ms() - brokerage->started_ms;

	if (brokerage->pid > 0) {
		kill(brokerage->pid, SIGKILL);
		waitpid(brokerage->pid, NULL, 0);
	}
	if (brokerage->readable)
		event_free(brokerage->readable);
	brokerage->readable = NULL;
	brokerage->pid = 0;
	close_fd(&brokerage->socket);
	close_fd(&brokerage->root);
	if (server->end)
		return;
	/* One that cannot start is tried again and again, and logged once. */
	if (!brokerage->failing)
		server_audit(server, "broker_end", json_pack("{so}", "reason", json_text(reason)));
	brokerage->failing = true;
	if (server_after(server, lived_ms < RESTART_MS ? RESTART_MS : 0, listen_for_use, server) <
	    0)
		server_end(server, "error");
}

/* Returns false if there was nothing to hear, or no broker is left. */
static bool hear(struct server *server)
{
	struct brokerage *brokerage = &server->brokerage;
	AUTO_MESSAGE struct message news = { 0 };
	const int got = brokerage->pid ? message_receive(brokerage->socket, &news) : -1;

	if (!brokerage->pid || (got < 0 && errno == EAGAIN))
		return false;
	if (got > 0 && news.type == MSG_OK && brokerage->unanswered) {
		brokerage->unanswered--;
		brokerage->failing = false;
	} else if (got > 0 && news.type == MSG_NET_DENIED) {
		traffic_denied(server, &news.net_event);
	} else if (got > 0 && news.type == MSG_NET_CONNECTION) {
		traffic_ended(server, &news.net_event);
	} else if (got <= 0 || news.type != MSG_ACTIVE) {
		lose_broker(server,
			    got > 0 && news.type == MSG_REFUSED ? news.text.text : "it died");
		return false;
	}
	if (clock_ms() - brokerage->refreshed_ms >= REFRESH_MS)
		refresh_files(brokerage);
	return true;
}

static void hear_again(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;

	(void)none;
	(void)what;
	if (server->brokerage.readable && event_add(server->brokerage.readable, NULL) < 0)
		server_end(server, "error");
}

/* The broker waits for us, so a flood of new destinations is slowed to what the log can take. */
static void on_news(evutil_socket_t socket, short what, void *context)
{
	struct server *server = context;
	const uint64_t connections = server->connection_count;

	(void)socket;
	(void)what;
	if (!hear(server) || server->connection_count == connections)
		return;

	const uint64_t wait_ms = budget_wait_ms(server->jail->entry.account, "connection");
	if (wait_ms && server->brokerage.readable &&
	    server_after(server, wait_ms, hear_again, server) == 0)
		event_del(server->brokerage.readable);
}

static int start_broker(struct server *server, struct error *err)
{
	struct brokerage *brokerage = &server->brokerage;
	struct network *network = &server->jail->network;

	brokerage->started_ms = clock_ms();
	if ((network->listener < 0 && network_follow(server->jail) < 0) ||
	    make_root(server->jail, brokerage) < 0)
		return fail_errno(err, "prepare for the broker");
	/* In the jail's cgroup, so that its time and its sockets' memory are the jail's. */
	brokerage->pid =
		helper_start(BROKER_PATH, server->jail->cgroups[CGROUP_JAIL], &brokerage->socket);
	if (brokerage->pid < 0)
		return fail_errno(err, "start the broker");

	const struct message plan = {
		.type = MSG_BROKER,
		.broker = network->plan,
		.fds = { brokerage->root, network->resolver, network->listener, network->names,
			 network->gate.ports },
	};
	brokerage->unanswered = 1;
	brokerage->readable =
		event_new(server->events, brokerage->socket, EV_READ | EV_PERSIST, on_news, server);
	if (!brokerage->readable || event_add(brokerage->readable, NULL) < 0 ||
	    message_send(brokerage->socket, &plan) < 0 || send_rules(server) < 0)
		return fail_errno(err, "write to the broker");
	return 0;
}

static void stop_listening(struct brokerage *brokerage)
{
	for (size_t i = 0; i < COUNT(brokerage->wanted); i++) {
		if (brokerage->wanted[i])
			event_free(brokerage->wanted[i]);
		brokerage->wanted[i] = NULL;
	}
}

static void on_use(evutil_socket_t socket, short what, void *context)
{
	struct server *server = context;
	struct error err;

	(void)socket;
	(void)what;
	stop_listening(&server->brokerage);
	if (start_broker(server, &err) < 0)
		lose_broker(server, err.text);
}

static void listen_for_use(evutil_socket_t none, short what, void *context)
{
	struct server *server = context;
	struct brokerage *brokerage = &server->brokerage;
	const int sockets[] = { server->jail->network.resolver, server->jail->network.listener };

	(void)none;
	(void)what;
	stop_listening(brokerage);
	for (size_t i = 0; !brokerage->pid && i < COUNT(sockets) && sockets[i] >= 0; i++) {
		brokerage->wanted[i] =
			event_new(server->events, sockets[i], EV_READ, on_use, server);
		if (!brokerage->wanted[i] || event_add(brokerage->wanted[i], NULL) < 0)
			server_end(server, "error");
	}
}

void brokerage_start(struct server *server)
{
	server->brokerage.socket = server->brokerage.root = -1;
	listen_for_use(-1, 0, server);
}

void brokerage_catch_up(struct server *server)
{
	for (int i = 0; i < DRAIN_MAX && hear(server); i++)
		continue;
}

/* Hears the broker until it has answered all, or else kills it. */
static void settle(struct server *server)
{
	struct brokerage *brokerage = &server->brokerage;
	const uint64_t deadline = clock_ms() + ANSWER_MS;

	for (uint64_t now; brokerage->pid && brokerage->unanswered;) {
		if ((now = clock_ms()) >= deadline)
			lose_broker(server, "it did not answer");
		else if (!hear(server) && brokerage->pid)
			poll(&(struct pollfd){ brokerage->socket, POLLIN, 0 }, 1,
			     (int)(deadline - now));
	}
}

void brokerage_follow(struct server *server)
{
	struct brokerage *brokerage = &server->brokerage;

	if (!brokerage->pid) {
		listen_for_use(-1, 0, server);
	} else if (server_is_frozen(server) || send_rules(server) < 0) {
		lose_broker(server, "it could not take new rules");
	} else {
		brokerage->unanswered++;
		settle(server);
	}
}

void brokerage_stop(struct server *server)
{
	struct brokerage *brokerage = &server->brokerage;

	/* It logs the connections that are still open, and never answers this. */
	if (brokerage->pid && !server_is_frozen(server) &&
	    shutdown(brokerage->socket, SHUT_WR) == 0) {
		brokerage->unanswered++;
		settle(server);
	}
	lose_broker(server, NULL);
}
