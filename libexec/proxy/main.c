/*
 * The credential proxy: one for each jail that uses a credential, with a uid of its own, no files
 * and no network. The broker hands it connections and dials for it. It is the only process that
 * holds a credential's value. The builder also runs it once, to make the jail's authority.
 */
#include <openssl/ssl.h>
#include <signal.h>
#include <sys/resource.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/quantity.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/proto/helper.h"
#include "lib/proto/parent.h"
#include "lib/sys/isolation.h"
#include "lib/sys/memfile.h"
#include "lib/sys/strings_file.h"
#include "libexec/proxy/asks.h"
#include "libexec/proxy/authority.h"
#include "libexec/proxy/course.h"
#include "libexec/proxy/keystore.h"
#include "libexec/proxy/session.h"
#include "libexec/proxy/tls.h"
#include "libexec/proxy/values.h"

#define MEMORY_MAX GIB
#define FILES_MAX 8192

static int answer_builder(int file, struct error *err)
{
	AUTO_STRINGS struct strings order = { 0 }, hosts = { 0 }, made = { 0 };

	if (strings_read(file, 0, &order) < 0)
		return fail_errno(err, "read the order for an authority");
	if (order.count < AUTHORITY_HOSTS)
		return fail(err, "the order for an authority is malformed");
	for (size_t i = AUTHORITY_HOSTS; i < order.count; i++)
		strings_add(&hosts, order.item[i]);
	strings_sort(&hosts);
	if (order.item[AUTHORITY_CERTIFICATE][0])
		strings_add(&made, order.item[AUTHORITY_CERTIFICATE]);
	else if (authority_make(&hosts, &made, err) < 0)
		return -1;

	AUTO_FREE char *all =
		xformat("%s\n%s", made.item[BRIEF_AUTHORITY], order.item[AUTHORITY_BUNDLE]);
	struct evbuffer *store = buffer_new();
	AUTO_CLOSE int pem = strings_pack(&made);
	AUTO_CLOSE int keystore =
		keystore_write(all, store) < 0
			? -1
			: memfile_make(buffer_view(store), evbuffer_get_length(store));
	evbuffer_free(store);
	if (pem < 0 || keystore < 0 ||
	    message_send(PARENT_FD, &(struct message){ .type = MSG_AUTHORITY_MADE,
						       .fds = { pem, keystore } }) < 0)
		return fail_errno(err, "hand over the jail's authority");
	return 0;
}

static void hear_monitor(evutil_socket_t socket, short what, void *none)
{
	AUTO_MESSAGE struct message news = { 0 };

	(void)what;
	(void)none;
	if (message_receive(socket, &news) <= 0) {
		sessions_end();
		_exit(0);
	}

	AUTO_FREE char *bundle = news.type == MSG_VALUE ? values_hear(&news) : NULL;
	if (bundle)
		tls_trust(bundle);
	if (news.type == MSG_NEWS)
		asks_hear(&news.news);
	sessions_advance();
}

static void hear_broker(evutil_socket_t link, short what, void *any)
{
	AUTO_MESSAGE struct message order = { 0 };
	struct destination destination = *(const struct destination *)any;

	(void)what;
	if (message_receive(link, &order) <= 0 || order.type != MSG_INTERCEPTED)
		return;
	text_copy(destination.host, sizeof(destination.host), order.net_event.name);
	destination.port = order.net_event.port;
	session_begin(take_fd(&order.fds[0]), &destination);
}

static int take_brief(struct event_base *events, int file, struct destination *any,
		      struct error *err)
{
	AUTO_STRINGS struct strings brief = { 0 };

	if (strings_read(file, 0, &brief) < 0 || brief.count < BRIEF_SECRETS)
		return fail(err, "its brief is malformed");

	AUTO_JSON json_t *definitions = json_loads(brief.item[BRIEF_CREDENTIALS], 0, NULL);
	struct credential *all = xcalloc(json_array_size(definitions) + 1, sizeof(*all));
	for (; any->count < json_array_size(definitions); any->count++)
		credential_open(json_array_get(definitions, any->count), &all[any->count]);
	any->credentials = all;
	for (size_t i = BRIEF_SECRETS; i < brief.count; i++)
		conceal_secret(brief.item[i]);
	return tls_start(events, brief.item[BRIEF_IDENTITY], err);
}

static int serve(const int *fds, struct error *err)
{
	static struct destination any;
	struct event_base *events = event_base_new();

	if (!events)
		return fail_errno(err, "make an event loop");
	if (take_brief(events, fds[PROXY_BRIEF], &any, err) < 0)
		return -1;
	courses_report_to(fds[PROXY_REPORTS]);
	sessions_start(events, fds[PROXY_LINK]);

	struct event *news = event_new(events, PARENT_FD, EV_READ | EV_PERSIST, hear_monitor, NULL);
	struct event *work =
		event_new(events, fds[PROXY_LINK], EV_READ | EV_PERSIST, hear_broker, &any);
	if (news && work && event_add(news, NULL) == 0 && event_add(work, NULL) == 0 &&
	    message_send_bare(PARENT_FD, MSG_OK) == 0)
		event_base_dispatch(events);
	return fail_errno(err, "wait for connections");
}

static int run(struct error *err)
{
	struct message order;
	struct rlimit files;

	if (message_expect(PARENT_FD, MSG_ANY, "its parent", -1, &order, err) < 0)
		return -1;
	if (order.type != MSG_AUTHORITY && order.type != MSG_BRIEF)
		return fail(err, "its parent spoke out of turn");
	/* The host's settings for OpenSSL count, and are read while there are files. */
	if (!OPENSSL_init_ssl(OPENSSL_INIT_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL))
		return fail(err, "OpenSSL does not start");
	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return fail_errno(err, "ask for the limit on open files");
	files.rlim_cur = MIN(files.rlim_max, FILES_MAX);
	if (setrlimit(RLIMIT_NOFILE, &files) < 0)
		return fail_errno(err, "allow more connections");
	if (isolate_as(order.uid, "proxy", MEMORY_MAX, err) < 0)
		return -1;
	return order.type == MSG_BRIEF ? serve(order.fds, err) : answer_builder(order.fds[0], err);
}

int main(void)
{
	struct error err;

	if (!helper_has_parent()) {
		report("the credential proxy is started by the monitor alone");
		return 2;
	}
	(void)signal(SIGPIPE, SIG_IGN);
	if (run(&err) == 0)
		return 0;
	message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
	return 1;
}
