#include "libexec/proxy/refusal.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/text.h"

#define BAND_MAX 65000
#define REASON_MAX 1000

enum { GRPC_PERMISSION_DENIED = 7, GRPC_UNAVAILABLE = 14 };

bool refusal_needs_whole_request(const struct decision *decision)
{
	return decision->push.wants_report && decision->status == 403;
}

static void add_packet(struct evbuffer *out, const char *start, const char *text, size_t length)
{
	evbuffer_add_printf(out, "%04zx%s", 4 + strlen(start) + length, start);
	buffer_add(out, text, length);
}

static void write_report(struct evbuffer *body, const struct push *push, const char *reason)
{
	struct evbuffer *report = buffer_new();

	add_packet(report, "unpack ok\n", "", 0);
	for (size_t i = 0; i < push->count; i++) {
		AUTO_FREE char *line =
			xformat("%s %.*s\n", push->commands[i].ref, REASON_MAX, reason);

		add_packet(report, "ng ", line, strlen(line));
	}
	buffer_add(report, "0000", 4);
	for (size_t length;
	     push->has_bands && (length = MIN(evbuffer_get_length(report), BAND_MAX));
	     evbuffer_drain(report, length))
		add_packet(body, "\1", buffer_view(report), length);
	if (push->has_bands)
		buffer_add(body, "0000", 4);
	evbuffer_add_buffer(body, report);
	evbuffer_free(report);
}

static void write_grpc_status(struct fields *head, int status, const char *reason)
{
	AUTO_FREE char *code =
		xformat("%d", status < 500 ? GRPC_PERMISSION_DENIED : GRPC_UNAVAILABLE);
	AUTO_FREE char *message = NULL;

	for (const unsigned char *at = (const unsigned char *)reason; *at; at++)
		xappend(&message, *at == '%' || *at > '~' ? "%%%02X" : "%c", *at);
	fields_add(head, "grpc-status", code);
	fields_add(head, "grpc-message", message);
}

/* The forges' clients show "message", and those of the models "error". */
static void write_json(struct evbuffer *body, const char *reason)
{
	AUTO_JSON json_t *answer = json_pack("{ss s{ss ss}}", "message", reason, "error", "type",
					     "agentjail", "message", reason);
	AUTO_FREE char *line = json_line(answer);

	buffer_add(body, line, strlen(line));
}

/* Returns its Content-Type. */
static const char *write_content(struct exchange *exchange, const struct decision *decision,
				 const char *reason)
{
	const struct fields *asked = &exchange->request.head;
	struct evbuffer *body = exchange->response.cleared;

	exchange->status = 200;
	if (refusal_needs_whole_request(decision)) {
		write_report(body, &decision->push, reason);
		return "application/x-git-receive-pack-result";
	}
	if (exchange->authority &&
	    text_after(fields_get(asked, "content-type"), "application/grpc")) {
		write_grpc_status(&exchange->response.head, decision->status, reason);
		return "application/grpc";
	}
	exchange->status = decision->status;
	if (strstr(fields_get(asked, "accept"), "json") ||
	    strstr(fields_get(asked, "content-type"), "json")) {
		write_json(body, reason);
		return "application/json";
	}
	evbuffer_add_printf(body, "%s\n", reason);
	return "text/plain; charset=utf-8";
}

void refusal_write(struct exchange *exchange, const struct decision *decision)
{
	struct half *response = &exchange->response;
	AUTO_FREE char *raw = xformat("agentjail: %s", decision->explanation);

	if (decision->setting)
		xappend(&raw, "; an admin can add `%s` to [credential %s]", decision->setting,
			decision->credential->name);

	AUTO_FREE char *reason = text_escape(raw, strlen(raw));
	fields_free(&response->head);
	fields_free(&response->trailers);
	buffer_clear(response->came);
	fields_add(&response->head, "Content-Type", write_content(exchange, decision, reason));
	response->length = (int64_t)evbuffer_get_length(response->cleared);

	AUTO_FREE char *length = xformat("%zu", (size_t)response->length);
	fields_add(&response->head, "Content-Length", length);
	if (exchange->method && text_equal(exchange->method, "HEAD"))
		buffer_clear(response->cleared);
	response->has_come = response->is_cleared = WHOLE;
}
