#include "libexec/proxy/rewrite.h"

#include <inttypes.h>
#include <openssl/evp.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

/* http-parser, which servers use too, takes any name that starts so for Transfer-Encoding. */
#define OF_THE_CONNECTION                                                                          \
	"connection keep-alive proxy-* transfer-encoding* content-length upgrade http2-settings "  \
	"te"

/* With any of these, the agent could act as an account of its own. */
#define CREDENTIALS                                                                                \
	"authorization cookie x-api-key api-key x-goog-api-key private-token job-token "           \
	"deploy-token"

/* Some servers route by these, and not by the path and the name that were judged. */
#define ROUTING                                                                                    \
	"host forwarded x-forwarded-* x-host x-http-host-override x-original-* x-rewrite-url "     \
	"x-override-url"

/* A compressed answer could not be masked. */
#define COMPRESSION "accept-encoding grpc-accept-encoding sec-websocket-extensions"

static void add_length(struct fields *fields, int64_t length)
{
	AUTO_FREE char *text = xformat("%" PRId64, length);

	fields_add(fields, "Content-Length", text);
}

static char *encode_basic(const char *user, const char *value)
{
	AUTO_FREE char *pair = xformat("%s:%s", user, value);
	char *encoded = xcalloc(2, strlen(pair) + 2);

	EVP_EncodeBlock((unsigned char *)encoded, (const unsigned char *)pair, (int)strlen(pair));
	return encoded;
}

static void set_credential(struct fields *head, const struct decision *decision, const char *value,
			   struct masker *masker)
{
	const struct credential *credential = decision->credential;
	const char *header = credential->header;
	AUTO_FREE char *name = xstrndup(header, strcspn(header, ":"));
	AUTO_FREE char *basic = encode_basic(credential->basic_user, value);
	AUTO_FREE char *unpadded = xstrndup(basic, strcspn(basic, "="));

	masker_add(masker, value);
	if (header[0])
		fields_drop(head, name);
	if (credential->basic_user[0])
		masker_add(masker, unpadded);
	if (credential->basic_user[0] && (decision->is_git || !header[0])) {
		AUTO_FREE char *text = xformat("Basic %s", basic);

		fields_add(head, "Authorization", text);
		return;
	}

	const char *form = header + strlen(name) + strlen(": "), *place = strstr(form, "{}");
	AUTO_FREE char *text = xformat("%.*s%s%s", (int)(place - form), form, value, place + 2);
	fields_add(head, name, text);
}

void rewrite_request(struct exchange *exchange, const struct destination *destination,
		     const struct decision *decision, const char *value, struct masker *masker)
{
	struct fields *head = &exchange->request.head;
	const int64_t length = exchange->request.length;
	const bool takes_trailers = text_equal(fields_get(head, "te"), "trailers");

	free(exchange->authority);
	exchange->authority = destination->port == 443
				      ? xstrdup(destination->host)
				      : xformat("%s:%u", destination->host, destination->port);
	fields_drop(head, OF_THE_CONNECTION " " CREDENTIALS " " ROUTING " " COMPRESSION
					    " expect trailer");
	fields_add(head, "Accept-Encoding", "identity");
	if (takes_trailers)
		fields_add(head, "TE", "trailers");
	/* POST, PUT and PATCH need a length even if it is 0. */
	if (length > 0 || (length == 0 && exchange->method[0] == 'P'))
		add_length(head, length);
	/* It was judged as JSON, so it must not be read as a form. */
	if (decision->is_graphql) {
		fields_drop(head, "content-type");
		fields_add(head, "Content-Type", "application/json");
	}
	set_credential(head, decision, value, masker);
}

void rewrite_response(struct fields *fields, int64_t length, const struct masker *masker)
{
	/* A cookie would be a credential that the agent can read. */
	fields_drop(fields, OF_THE_CONNECTION " set-cookie alt-svc");
	for (size_t i = 0; i < fields->count; i++) {
		masker_text(masker, fields->item[i].name, strlen(fields->item[i].name));
		masker_text(masker, fields->item[i].value, strlen(fields->item[i].value));
	}
	if (length != LENGTH_UNKNOWN)
		add_length(fields, length);
}
