/*
 * All that the credential proxy reads. A request that it would send is written out as HTTP/1.1 and
 * read again, and must be one request with the method, target and body that were judged.
 */
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"
#include "lib/policy/credential_values.h"
#include "libexec/proxy/peer.h"
#include "libexec/proxy/refusal.h"
#include "libexec/proxy/rewrite.h"
#include "libexec/proxy/wire_graphql.h"
#include "tests/fuzz/support/fuzz.h"

#define VALUE "dummy-value"

struct bench {
	struct exchanges exchanges;
	struct peer peer;
};

static void bench_open(struct bench *bench, const struct protocol *protocol, enum side side)
{
	TAILQ_INIT(&bench->exchanges);
	bench->peer =
		(struct peer){ protocol, side, &bench->exchanges, buffer_new(), buffer_new() };
	protocol->open(&bench->peer);
}

static void bench_close(struct bench *bench)
{
	bench->peer.protocol->close(&bench->peer);
	while (!TAILQ_EMPTY(&bench->exchanges))
		exchange_remove(&bench->exchanges, TAILQ_FIRST(&bench->exchanges));
	evbuffer_free(bench->peer.in);
	evbuffer_free(bench->peer.out);
}

static void feed(struct bench *bench, const void *bytes, size_t size)
{
	buffer_add(bench->peer.in, bytes, size);
	bench->peer.protocol->advance(&bench->peer);
}

static const struct destination *destination(void)
{
	static struct credential credential;
	static const struct destination only = { "a", 443, &credential, 1 };

	if (!credential.name) {
		AUTO_JSON json_t *definition = json_pack(
			"{ss ss ss ss s[s] s[ss] s[ss]}", "name", "c", "service", "github",
			"header", "X-Key: {}", "basic_user", "u", "host", "a:443", "http", "* /**",
			"* /ask/** ask", "push", "/r refs/heads/*", "/r refs/heads/main ask");

		credential_open(definition, &credential);
	}
	return &only;
}

static void send_and_read_again(struct exchange *sent, const struct decision *decision)
{
	struct half *request = &sent->request;
	const size_t length = evbuffer_get_length(request->came);
	struct masker masker = { 0 };
	struct bench back, server;

	rewrite_request(sent, destination(), decision, VALUE, &masker);
	masker_free(&masker);
	fields_free(&request->trailers);
	buffer_add(request->cleared, buffer_view(request->came), length);
	request->is_cleared = WHOLE;
	bench_open(&back, &http1, BACK);
	bench_open(&server, &http1, FRONT);
	REQUIRE(http1.take(&back.peer, sent));
	http1.advance(&back.peer);
	feed(&server, buffer_view(back.peer.out), evbuffer_get_length(back.peer.out));

	const struct exchange *got = TAILQ_FIRST(&server.exchanges);
	if (got->fault) {
		/* HTTP/2 can carry what http-parser does not know, and we add headers. */
		REQUIRE(!got->request.has_come);
	} else {
		REQUIRE(text_equal(got->method, sent->method) &&
			text_equal(got->target, sent->target));
		REQUIRE(got->request.has_come == WHOLE && !evbuffer_get_length(server.peer.in));
		REQUIRE(evbuffer_get_length(got->request.came) == length);
		REQUIRE(fields_count(&got->request.head, "host") == 1);
		REQUIRE(fields_count(&got->request.head, "x-key authorization") == 1);
	}
	sent->ends[BACK].peer = NULL;
	bench_close(&back);
	bench_close(&server);
}

static void answer(struct exchange *exchange)
{
	struct decision decision = { 0 };

	if (!(exchange->request.has_come || exchange->fault) || exchange->response.has_come ||
	    !decide(destination(), exchange, &decision))
		return;
	REQUIRE(!decision.question || text_is_printable(decision.question));
	if (decision.outcome <= USE_WAITING && exchange->request.has_come == WHOLE) {
		send_and_read_again(exchange, &decision);
		decision_refuse(&decision, USE_NOT_APPROVED, 403, xstrdup("no"));
	}
	if (decision.outcome > USE_WAITING)
		refusal_write(exchange, &decision);
	decision_free(&decision);
}

static void from_client(const struct protocol *protocol, const char *input, size_t size)
{
	const size_t step = 1 + size % 97;
	struct exchange *exchange;
	struct bench front;

	bench_open(&front, protocol, FRONT);
	for (size_t at = 0; at < size; at += step) {
		feed(&front, input + at, MIN(step, size - at));
		do
			TAILQ_FOREACH(exchange, &front.exchanges, link)
		if (exchange->ends[FRONT].peer)
			answer(exchange);
		while (protocol->advance(&front.peer))
			;
	}
	bench_close(&front);
}

static void from_server(const struct protocol *protocol, const char *input, size_t size)
{
	struct masker masker = { 0 };
	struct bench back;

	bench_open(&back, protocol, BACK);

	struct exchange *exchange = exchange_add(&back.exchanges);
	struct half *response = &exchange->response;
	exchange->method = xstrdup("GET");
	exchange->target = xstrdup("/");
	exchange->authority = xstrdup("a");
	exchange->upgrade = protocol == &http1;
	exchange->request.is_cleared = WHOLE;
	REQUIRE(protocol->take(&back.peer, exchange));
	protocol->advance(&back.peer);
	masker_add(&masker, VALUE);
	for (size_t at = 0; at < size; at += 7) {
		back.peer.at_end = at + 7 >= size;
		feed(&back, input + at, MIN(7, size - at));
		masker_pass(&masker, response->came, response->cleared, !back.peer.at_end);
	}
	rewrite_response(&response->head, response->length, &masker);
	for (size_t i = 0; i < response->head.count; i++)
		REQUIRE(!strpbrk(response->head.item[i].value, "\r\n") &&
			!strstr(response->head.item[i].value, VALUE));
	REQUIRE(!memmem(buffer_view(response->cleared), evbuffer_get_length(response->cleared),
			VALUE, strlen(VALUE)));
	masker_free(&masker);
	bench_close(&back);
}

static void client1(const char *input, size_t size)
{
	from_client(&http1, input, size);
}

static void client2(const char *input, size_t size)
{
	from_client(&http2, input, size);
}

static void server1(const char *input, size_t size)
{
	from_server(&http1, input, size);
}

static void server2(const char *input, size_t size)
{
	from_server(&http2, input, size);
}

/* More bytes never change a verdict on the refs. */
static void push(const char *input, size_t size)
{
	const bool is_gzip = input[0] == '\x1f';
	struct push start = { 0 }, whole = { 0 };
	const enum push_reading early = wire_push(input, size / 2, false, is_gzip, &start);
	const enum push_reading late = wire_push(input, size, true, is_gzip, &whole);

	REQUIRE(late != PUSH_SHORT);
	REQUIRE(early != PUSH_READ || late != PUSH_READ ||
		(start.count == whole.count && start.options.count == whole.options.count));
	for (size_t i = 0; i < whole.count; i++)
		REQUIRE(text_after(whole.commands[i].ref, "refs/") &&
			!strstr(whole.commands[i].ref, ".."));
	push_free(&start);
	push_free(&whole);
}

static void graphql(const char *input, size_t size)
{
	AUTO_JSON json_t *request = json_pack("{ss}", "query", input);
	AUTO_FREE char *body = request ? json_line(request) : xstrdup("");

	wire_graphql_is_harmless(input, size, "addComment");
	REQUIRE(!wire_graphql_is_harmless(body, strlen(body), "addComment") ||
		!strstr(input, "mutation") || !strstr(input, " updateRef(input:"));
}

static void value(const char *input, size_t size)
{
	uint64_t seconds = 1;
	struct error err;
	AUTO_FREE char *text = credential_value_parse(input, size % 2 ? &seconds : NULL, &err);

	REQUIRE(!text || (text_is_printable(text) && strlen(text) >= VALUE_LEAST && seconds));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct parser parsers[] = { { '1', client1 }, { '2', client2 },
						 { 's', server1 }, { 't', server2 },
						 { 'p', push },	   { 'g', graphql },
						 { 'v', value } };

	return dispatch(parsers, COUNT(parsers), data, size);
}
