#include "libexec/proxy/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "lib/base/alloc.h"
#include "lib/base/text.h"
#include "libexec/proxy/peer.h"

/* OpenSSL 1.1.1 ignores it unasked. */
#define IGNORE_UNEXPECTED_EOF (OPENSSL_VERSION_NUMBER >= 0x30000000L ? 1U << 7 : 0)

#define HTTP2 "\2h2"
#define HTTP1 "\10http/1.1"

static struct event_base *loop;
static SSL_CTX *fronts, *backs;
static char *known; /* the bundle that `backs` has */

static int choose_protocol(SSL *tls, const unsigned char **chosen, unsigned char *length,
			   const unsigned char *offered, unsigned size, void *none)
{
	(void)tls;
	(void)none;
	return SSL_select_next_proto((unsigned char **)chosen, length,
				     (const unsigned char *)HTTP2 HTTP1, sizeof(HTTP2 HTTP1) - 1,
				     offered, size) == OPENSSL_NPN_NEGOTIATED
		       ? SSL_TLSEXT_ERR_OK
		       : SSL_TLSEXT_ERR_NOACK;
}

static SSL_CTX *context_new(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION))
		return NULL;
	SSL_CTX_set_options(context,
			    SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	return context;
}

int tls_start(struct event_base *events, const char *identity, struct error *err)
{
	BIO *text = BIO_new_mem_buf(identity, -1);
	EVP_PKEY *key = text ? PEM_read_bio_PrivateKey(text, NULL, NULL, NULL) : NULL;
	X509 *certificate = key ? PEM_read_bio_X509(text, NULL, NULL, NULL) : NULL;
	const bool is_ready = certificate && (fronts = context_new(TLS_server_method())) &&
			      (backs = context_new(TLS_client_method())) &&
			      SSL_CTX_use_cert_and_key(fronts, certificate, key, NULL, 1);

	BIO_free(text);
	EVP_PKEY_free(key);
	X509_free(certificate);
	if (!is_ready)
		return fail(err, "set up TLS: %s", ERR_error_string(ERR_get_error(), NULL));
	loop = events;
	SSL_CTX_set_alpn_select_cb(fronts, choose_protocol, NULL);
	SSL_CTX_set_verify(backs, SSL_VERIFY_PEER, NULL);
	return 0;
}

bool tls_can_verify(void)
{
	return known;
}

void tls_trust(const char *bundle)
{

	if (known && text_equal(known, bundle))
		return;

	X509_STORE *store = X509_STORE_new();
	BIO *text = BIO_new_mem_buf(bundle, -1);
	STACK_OF(X509_INFO) *all = text ? PEM_X509_INFO_read_bio(text, NULL, NULL, NULL) : NULL;
	if (!store)
		abort();
	for (int i = 0; i < sk_X509_INFO_num(all); i++)
		if (sk_X509_INFO_value(all, i)->x509)
			X509_STORE_add_cert(store, sk_X509_INFO_value(all, i)->x509);
	sk_X509_INFO_pop_free(all, X509_INFO_free);
	BIO_free(text);
	ERR_clear_error();
	SSL_CTX_set_cert_store(backs, store);
	free(known);
	known = xstrdup(bundle);
}

static struct bufferevent *wrap(int socket, SSL *tls, enum bufferevent_ssl_state state)
{
	struct bufferevent *stream = tls ? bufferevent_openssl_socket_new(
						   loop, socket, tls, state,
						   BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS)
					 : NULL;

	if (!stream) {
		close(socket);
		return NULL;
	}
	bufferevent_set_max_single_read(stream, OUTPUT_MAX);
	bufferevent_set_max_single_write(stream, OUTPUT_MAX);
	return stream;
}

struct bufferevent *tls_accept(int socket)
{
	struct bufferevent *stream = wrap(socket, SSL_new(fronts), BUFFEREVENT_SSL_ACCEPTING);

	/* The broker has seen the whole hello. If this fails, so does libevent's next step. */
	if (stream)
		SSL_do_handshake(bufferevent_openssl_get_ssl(stream));
	ERR_clear_error();
	return stream;
}

struct bufferevent *tls_connect(int socket, const char *host, bool offers_http2)
{
	const char *offer = offers_http2 ? HTTP2 HTTP1 : HTTP1;
	SSL *tls = SSL_new(backs);

	if (tls &&
	    (!SSL_set_tlsext_host_name(tls, host) || !SSL_set1_host(tls, host) ||
	     SSL_set_alpn_protos(tls, (const unsigned char *)offer, (unsigned)strlen(offer)))) {
		SSL_free(tls);
		tls = NULL;
	}
	if (tls)
		SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	return wrap(socket, tls, BUFFEREVENT_SSL_CONNECTING);
}

bool tls_chose_http2(struct bufferevent *stream)
{
	const unsigned char *name;
	unsigned length;

	SSL_get0_alpn_selected(bufferevent_openssl_get_ssl(stream), &name, &length);
	return length == 2 && memcmp(name, "h2", length) == 0;
}

const char *tls_distrust(struct bufferevent *stream)
{
	const long result = SSL_get_verify_result(bufferevent_openssl_get_ssl(stream));

	return result == X509_V_OK ? NULL : X509_verify_cert_error_string(result);
}

void tls_close(struct bufferevent *stream, bool cleanly)
{
	if (cleanly)
		SSL_shutdown(bufferevent_openssl_get_ssl(stream));
	bufferevent_free(stream);
	ERR_clear_error();
}
