#include "libexec/root/build/credentials.h"

#include <fcntl.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/text.h"
#include "lib/policy/credential.h"
#include "lib/proto/proxy.h"
#include "lib/store/fingerprint.h"
#include "lib/sys/strings_file.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/warden.h"

static json_t *provided_hosts(const struct jail *jail, const json_t *definition)
{
	json_t *hosts = json_array(), *host;
	size_t index;

	json_array_foreach(json_object_get(definition, "host"), index, host) {
		AUTO_FREE char *provision = xformat(FOR_CREDENTIAL "%s", json_string_value(host));

		if (record_has_provision(jail->listing, provision))
			json_array_append(hosts, host);
	}
	return hosts;
}

void credentials_choose(struct jail *jail)
{
	const json_t *wanted = json_object_get(json_object_get(jail->listing, "fingerprint"),
					       "credential_details");
	const json_t *each;
	size_t index;

	jail->credentials = json_array();
	json_array_foreach(wanted, index, each) {
		AUTO_JSON json_t *copy = json_deep_copy(each);

		json_object_set_new(copy, "host", provided_hosts(jail, each));
		if (json_array_size(json_object_get(copy, "host")) &&
		    (!json_get_text(copy, "command")[0] ||
		     record_has_provision(jail->listing, FOR_COMMANDS)))
			json_array_append(jail->credentials, copy);
	}
}

void credentials_add_variables(const struct jail *jail, struct strings *variables)
{
	static const char *const of_bundle[] = {
		"SSL_CERT_FILE",     "REQUESTS_CA_BUNDLE",
		"CURL_CA_BUNDLE",    "GIT_SSL_CAINFO",
		"CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
		"NIX_SSL_CERT_FILE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
	};
	AUTO_STRINGS struct strings names = { 0 };

	if (!json_array_size(jail->credentials))
		return;
	for (size_t i = 0; i < COUNT(of_bundle); i++)
		strings_take(variables, xformat("%s=" TRUST_BUNDLE, of_bundle[i]));
	strings_add(variables, "NODE_EXTRA_CA_CERTS=" TRUST_AUTHORITY);
	strings_add(variables, "DENO_CERT=" TRUST_AUTHORITY);
	strings_add(variables, "JAVA_TOOL_OPTIONS=-Djavax.net.ssl.trustStore=" TRUST_KEYSTORE);
	credentials_collect(jail->credentials, KEY_VARIABLE, &names);
	for (size_t i = 0; i < names.count; i++)
		strings_take(variables, xformat("%s=" CREDENTIAL_STAND_IN, names.item[i]));
}

static bool holds(int file, const struct strings *wanted)
{
	AUTO_STRINGS struct strings had = { 0 };
	bool same = file >= 0 && strings_read(file, 0, &had) == 0 && had.count == wanted->count;

	for (size_t i = 0; same && i < had.count; i++)
		same = text_equal(had.item[i], wanted->item[i]);
	return same;
}

static int brief_proxy(struct jail *jail, const json_t *trust)
{
	AUTO_JSON json_t *public = credentials_public(jail->credentials);
	AUTO_STRINGS struct strings brief = { 0 };

	strings_add(&brief, json_get_text(trust, "authority"));
	strings_add(&brief, json_get_text(trust, "identity"));
	strings_take(&brief, json_line(public));
	for (size_t i = 0; i < concealed()->count; i++)
		strings_add(&brief, concealed()->item[i]);
	/* A proxy keeps its values for a while, so it must also end if their source changes. */
	AUTO_FREE char *definitions = json_line(jail->credentials);
	const struct strings whole = { (char *[]){ definitions, NULL }, 1 };
	if (holds(jail->fds[FD_PROXY_BRIEF], &brief) && holds(jail->fds[FD_CREDENTIALS], &whole))
		return 0;

	AUTO_CLOSE int file = strings_pack(&brief);
	if (file < 0 || (jail->fds[FD_CREDENTIALS] = strings_pack(&whole)) < 0)
		return -1;
	return jail->fds[FD_PROXY_BRIEF] = reopen_read_only(file);
}

int credentials_hand_on(struct jail *jail, struct error *err)
{
	const json_t *trust = fitted_part(jail, "trust");
	int *fds = jail->fds;

	if (!json_object_size(trust))
		return 0;
	if (brief_proxy(jail, trust) < 0 ||
	    (fds[FD_BROKER_LINK] < 0 &&
	     ((fds[FD_BROKER_LINK] = socket_pair(&fds[FD_PROXY_LINK])) < 0 ||
	      fcntl(fds[FD_BROKER_LINK], F_SETFL, O_NONBLOCK) < 0 ||
	      fcntl(fds[FD_PROXY_LINK], F_SETFL, O_NONBLOCK) < 0)))
		return fail_errno(err, "prepare for the credential proxy");
	return 0;
}
