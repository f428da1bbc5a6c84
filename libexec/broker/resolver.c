#include "libexec/broker/resolver.h"

#include <netdb.h>
#include <stdlib.h>

#include "lib/base/alloc.h"
#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "lib/proto/message.h"
#include "libexec/broker/lookup.h"
#include "libexec/broker/names.h"
#include "libexec/broker/reports.h"
#include "libexec/broker/wire_dns.h"

#define QUESTIONS_MAX 4096

struct question {
	const struct broker *broker;
	struct dns_query query;
	const char *host; /* the name that is judged */
	reply_function *done;
	void *asker;
	struct waiter waiter;
};

static unsigned open_questions;

/* `address` and `records` may be NULL. */
static void reply(struct question *question, enum dns_code code, const struct address *address,
		  const struct answer *records)
{
	static struct dns_reply made;

	dns_reply_start(&made, &question->query, code);
	if (address)
		dns_reply_add_address(&made, address);
	if (records)
		dns_reply_add_records(&made, question->query.type, records->packet,
				      records->length);
	question->done(question->asker, &question->query, &made);
	open_questions--;
	free(question);
}

/* Tell the warden first, so that it has the denial by the time the command fails. */
static void refuse(struct question *question, enum net_verdict verdict, struct address address)
{
	struct net_event event = { .verdict = verdict, .address = address };

	text_copy(event.name, sizeof(event.name), question->host);
	broker_tell(MSG_NET_DENIED, &event);
	reply(question, DNS_NO_SUCH_NAME, NULL, NULL);
}

/* Every name has an IPv4 address here, so that a jail without IPv6 reaches any host. */
static void admit(struct question *question, bool is_private, bool has_v6)
{
	const bool v6 = question->query.type == DNS_AAAA;
	const int index = v6 && !has_v6 ? 0 : names_admit(question->broker, question->host);
	const struct address address = name_address((unsigned)index % NAMES_MAX, is_private, v6);

	if (index < 0)
		refuse(question, NET_MAX_NAMES, (struct address){ 0 });
	else
		reply(question, DNS_OK, v6 && !has_v6 ? NULL : &address, NULL);
}

static void fail_as(struct question *question, int problem)
{
	/* The host's resolv.conf may have changed. */
	message_send_bare(PARENT_FD, MSG_ACTIVE);
	reply(question,
	      problem == EAI_NONAME || problem == EAI_NODATA ? DNS_NO_SUCH_NAME : DNS_FAILED, NULL,
	      NULL);
}

static void on_records(void *question, const struct answer *found)
{
	if (found->problem && found->problem != EAI_NODATA)
		fail_as(question, found->problem);
	else
		reply(question, DNS_OK, NULL, found->problem ? NULL : found);
}

static bool wants_address(const struct question *question)
{
	return question->query.type == DNS_A || question->query.type == DNS_AAAA;
}

/* A name that leads only inward has no other records for the jail either. */
static void on_addresses(void *context, const struct answer *found)
{
	struct question *question = context;
	struct answer answer = *found;
	struct address refused = { 0 };
	const enum net_verdict verdict =
		answer_sift(question->broker, &answer, SOME_PORT, &refused);
	bool is_private = false, has_v6 = false;

	for (size_t i = 0; i < answer.count; i++) {
		is_private =
			is_private || address_range(&answer.addresses[i])->class != ADDRESS_PUBLIC;
		has_v6 = has_v6 || !address_is_v4(&answer.addresses[i]);
	}
	question->waiter.done = on_records;
	if (verdict != NET_ALLOWED)
		refuse(question, verdict, refused);
	else if (!wants_address(question))
		lookup_records(question->query.name, question->query.type, &question->waiter);
	else if (answer.count ||
		 (question->broker->plan.proxy_port && answer.problem != ANSWER_NOT_ASKED))
		admit(question, is_private, has_v6);
	else
		fail_as(question, answer.problem);
}

/* A service of an allowed host is allowed, unless `deny` names the service itself. */
static enum net_verdict judge(const struct question *question)
{
	const struct net_rules *rules = &question->broker->rules;

	if (!question->query.valid)
		return NET_BAD_NAME;

	const enum net_verdict whole = net_judge_name(rules, question->query.name, SOME_PORT);
	return whole == NET_DENIED ? whole : net_judge_name(rules, question->host, SOME_PORT);
}

static void consider(struct question *question)
{
	const struct dns_query *query = &question->query;
	const enum net_verdict verdict = judge(question);
	const bool passed_on =
		query->type == DNS_MX || query->type == DNS_TXT || query->type == DNS_SRV;
	const bool own = text_equal(question->host, HOST_LOOPBACK_NAME);

	/*
	 * Many tools ask for the name of an address in passing, and apt for an HTTP service, which
	 * would lead it to another host. They do without, so neither is a denial.
	 */
	if (query->type == DNS_PTR ||
	    (query->type == DNS_SRV &&
	     (text_after(query->name, "_http._tcp.") || text_after(query->name, "_https._tcp."))))
		reply(question, DNS_NO_SUCH_NAME, NULL, NULL);
	else if (verdict != NET_ALLOWED)
		refuse(question, verdict, (struct address){ 0 });
	else if (!wants_address(question) && (own || !passed_on))
		reply(question, DNS_OK, NULL, NULL);
	else if (own)
		admit(question, true, false);
	else if (open_questions > QUESTIONS_MAX)
		reply(question, DNS_FAILED, NULL, NULL);
	else
		lookup(question->host, &question->waiter);
}

void resolver_ask(const struct broker *broker, const struct dns_query *query, reply_function *done,
		  void *asker)
{
	struct question *question = xcalloc(1, sizeof(*question));

	*question = (struct question){
		broker, *query, question->query.name,
		done,	asker,	.waiter = { .done = on_addresses, .context = question }
	};
	if (query->valid && query->type == DNS_SRV)
		question->host = dns_service_host(question->query.name);
	open_questions++;
	consider(question);
}
