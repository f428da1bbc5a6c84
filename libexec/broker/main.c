#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/report.h"
#include "lib/proto/helper.h"
#include "lib/proto/message.h"
#include "lib/proto/parent.h"
#include "lib/sys/route.h"
#include "libexec/broker/connection.h"
#include "libexec/broker/isolate.h"
#include "libexec/broker/lookup.h"
#include "libexec/broker/name_server.h"
#include "libexec/broker/names.h"
#include "libexec/broker/reports.h"

static int take_rules(struct broker *broker, const struct message *order)
{
	struct stat status;

	if (fstat(order->fds[0], &status) < 0)
		return -1;

	const size_t count = (size_t)status.st_size / sizeof(struct net_rule);
	net_rules_free(&broker->rules);
	broker->rules = (struct net_rules){ xcalloc(count, sizeof(struct net_rule)), count };
	broker->bandwidth = order->bandwidth;
	if (pread(order->fds[0], broker->rules.item, count * sizeof(struct net_rule), 0) !=
	    status.st_size)
		return -1;
	names_review(broker);
	connections_review(false);
	return message_send_bare(PARENT_FD, MSG_OK);
}

static void hear_monitor(evutil_socket_t socket, short what, void *broker)
{
	AUTO_MESSAGE struct message order = { 0 };

	(void)what;
	if (message_receive(socket, &order) > 0 && order.type == MSG_RULES &&
	    take_rules(broker, &order) == 0)
		return;
	connections_review(true);
	reports_send(-1);
	_exit(0);
}

static int await_rules(struct broker *broker, struct message *order, struct error *err)
{
	while (message_expect(PARENT_FD, MSG_ANY, "the monitor", -1, order, err) == 0) {
		if (order->type == MSG_LINK)
			broker->link = order->fds[0];
		else
			return order->type == MSG_RULES
				       ? 0
				       : fail(err, "the monitor spoke out of turn");
	}
	return -1;
}

static int start(struct broker *broker, struct error *err)
{
	AUTO_MESSAGE struct message plan = { 0 };
	AUTO_MESSAGE struct message rules = { 0 };

	if (message_expect(PARENT_FD, MSG_BROKER, "the monitor", -1, &plan, err) < 0)
		return -1;
	broker->plan = plan.broker;
	reports_go_to(take_fd(&plan.fds[BROKER_REPORTS]));
	if ((broker->routes = route_open()) < 0 || !(broker->events = event_base_new()) ||
	    event_base_priority_init(broker->events, 2) < 0 ||
	    names_open(plan.fds[BROKER_NAMES], plan.fds[BROKER_GATE]) < 0)
		return fail_errno(err, "prepare");
	if (isolate(&broker->plan, plan.fds[BROKER_ROOT], err) < 0 ||
	    await_rules(broker, &rules, err) < 0)
		return -1;

	/* New rules come before any traffic. */
	struct event *orders =
		event_new(broker->events, PARENT_FD, EV_READ | EV_PERSIST, hear_monitor, broker);
	if (!orders || event_priority_set(orders, 0) < 0 || event_add(orders, NULL) < 0 ||
	    lookups_start(broker) < 0 ||
	    name_server_start(broker, take_fd(&plan.fds[BROKER_RESOLVER])) < 0 ||
	    connections_start(broker, take_fd(&plan.fds[BROKER_LISTENER])) < 0 ||
	    take_rules(broker, &rules) < 0)
		return fail_errno(err, "start serving");
	return 0;
}

int main(void)
{
	static struct broker broker = { .link = -1 };
	struct error err;

	if (!helper_has_parent()) {
		report("the broker is started by the monitor alone");
		return 2;
	}
	(void)signal(SIGPIPE, SIG_IGN);
	if (start(&broker, &err) < 0) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return 1;
	}
	/* While the warden is behind, nothing is relayed, so nothing goes unlogged. */
	while (event_base_loop(broker.events, EVLOOP_ONCE) == 0)
		while (!reports_send(PARENT_FD))
			hear_monitor(PARENT_FD, 0, &broker);
	return 1;
}
