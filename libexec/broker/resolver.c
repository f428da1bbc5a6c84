#include "libexec/broker/resolver.h"

#include <netdb.h>
#include <stdlib.h>

#include "lib/base/address_parse.h"
#include "lib/base/alloc.h"
#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "lib/proto/message.h"
#include "libexec/broker/lookup.h"
#include "libexec/broker/names.h"
#include "libexec/broker/reports.h"
#include "libexec/broker/wire_dns.h"

#define QUESTIONS_MAX 1024

struct question {
	struct dns_query query;
	union socket_address asker;
	socklen_t asker_size;
	struct waiter waiter;
};

static const struct broker *broker;
static int server;
static unsigned open_questions;

static void reply(struct question *question, enum dns_code code, const struct address *address)
{
	uint8_t answer[DNS_PACKET_MAX];
	const size_t length = dns_answer(&question->query, code, address, answer);

	sendto(server, answer, length, MSG_DONTWAIT, &question->asker.any, question->asker_size);
	open_questions--;
	free(question);
}

/* Tell the warden first, so that it has the denial by the time the command fails. */
static void refuse(struct question *question, enum net_verdict verdict, struct address address)
{
	struct net_event event = { .verdict = verdict, .address = address };

	text_copy(event.name, sizeof(event.name), question->query.name);
	broker_tell(MSG_NET_DENIED, &event);
	reply(question, DNS_NO_SUCH_NAME, NULL);
}

static void admit(struct question *question)
{
	const int index = names_admit(broker, question->query.name);
	const struct address address = name_address((unsigned)index % NAMES_MAX);

	if (index < 0)
		refuse(question, NET_MAX_NAMES, (struct address){ 0 });
	else
		reply(question, DNS_OK, &address);
}

static void on_answer(void *context, const struct answer *found)
{
	struct question *question = context;
	struct answer answer = *found;
	struct address refused = { 0 };
	const enum net_verdict verdict = answer_sift(broker, &answer, SOME_PORT, &refused);

	if (verdict != NET_ALLOWED) {
		refuse(question, verdict, refused);
	} else if (answer.count ||
		   (broker->plan.proxy_port && answer.problem != ANSWER_NOT_ASKED)) {
		admit(question);
	} else {
		const bool absent = answer.problem == EAI_NONAME || answer.problem == EAI_NODATA;

		/* The host's resolv.conf may have changed. */
		message_send_bare(PARENT_FD, MSG_ACTIVE);
		reply(question, absent ? DNS_NO_SUCH_NAME : DNS_FAILED, NULL);
	}
}

static void consider(struct question *question)
{
	const struct dns_query *query = &question->query;
	const enum net_verdict verdict =
		query->valid ? net_judge_name(&broker->rules, query->name, SOME_PORT)
			     : NET_BAD_NAME;

	question->waiter = (struct waiter){ .done = on_answer, .context = question };
	/* Many tools ask for the name of an address in passing, and no setting would answer. */
	if (query->type == DNS_PTR)
		reply(question, DNS_NO_SUCH_NAME, NULL);
	else if (verdict != NET_ALLOWED)
		refuse(question, verdict, (struct address){ 0 });
	else if (query->type != DNS_A)
		reply(question, DNS_OK, NULL);
	else if (text_equal(query->name, HOST_LOOPBACK_NAME))
		admit(question);
	else if (open_questions > QUESTIONS_MAX)
		reply(question, DNS_FAILED, NULL);
	else
		lookup(query->name, &question->waiter);
}

static void on_query(evutil_socket_t socket, short what, void *none)
{
	struct question *question = xcalloc(1, sizeof(*question));
	uint8_t packet[DNS_PACKET_MAX];

	(void)what;
	(void)none;
	question->asker_size = sizeof(question->asker);

	const ssize_t length = recvfrom(socket, packet, sizeof(packet), MSG_DONTWAIT,
					&question->asker.any, &question->asker_size);
	if (length < 0 || !dns_parse(packet, (size_t)length, &question->query)) {
		free(question);
		return;
	}
	open_questions++;
	consider(question);
}

int resolver_start(const struct broker *of, int socket)
{
	struct event *event = event_new(of->events, socket, EV_READ | EV_PERSIST, on_query, NULL);

	broker = of;
	server = socket;
	return event ? event_add(event, NULL) : -1;
}
