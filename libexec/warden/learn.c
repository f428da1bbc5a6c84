/* Under `mode = learn`: notes, once each, what was let through and what was missed. */
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path_parse.h"
#include "lib/base/text.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/store/learned.h"
#include "libexec/warden/serve.h"

/* Looking for paths costs nothing, so they must not crowd out the rest. */
#define PATHS_MAX 1024
#define OTHERS_MAX 2048
#define PATH_LENGTH_MAX 256

void learn(struct server *server, const char *kind, const char *subject)
{
	const char *account = server->jail->entry.account;
	AUTO_FREE char *grant = xformat("%s:%s", kind, subject);
	struct error err;

	if (!server->learned) {
		AUTO_STRINGS struct strings earlier = { 0 };

		server->learned = json_pack("[{}{}]");
		learned_read(account, &earlier, &err);
		for (size_t i = 0; i < earlier.count; i++)
			json_object_set_new(json_array_get(server->learned,
							   !!text_after(earlier.item[i], "read:")),
					    earlier.item[i], json_true());
	}

	const bool path = text_equal(kind, "read");
	json_t *known = json_array_get(server->learned, path);
	if (json_object_get(known, grant) ||
	    json_object_size(known) >= (path ? PATHS_MAX : OTHERS_MAX))
		return;
	json_object_set_new(known, grant, json_true());
	if (learned_add(account, grant, &err) < 0)
		server_audit(server, "refusal", json_pack("{so}", "reason", json_text(err.text)));
}

void learn_missing(struct server *server, const char *text)
{
	struct error ignored;
	AUTO_FREE char *path = path_normalise(text, &ignored);

	if (path && strlen(path) <= PATH_LENGTH_MAX && text_is_printable(path) &&
	    access_path(&server->jail->access, path) == REACH_NONE)
		learn(server, "read", path);
}

static void learn_target(struct server *server, const char *host, uint16_t port)
{
	const struct net_rules firm = access_firm_rules(&server->jail->access);
	AUTO_FREE char *text = xformat("%s:%u", host, port);
	struct net_rule target;
	struct error ignored;

	if (net_target_parse(text, &target, &ignored) == 0 &&
	    net_judge_target(&firm, &target) != NET_ALLOWED) {
		AUTO_FREE char *normal = net_rule_format(&target);

		learn(server, "net", normal);
	}
}

void learn_connection(struct server *server, const struct net_event *event)
{
	AUTO_FREE char *address = prefix_format(&(struct prefix){ event->address, 128 }, true);

	if (!policy_learns(&server->jail->policy) || event->verdict != NET_ALLOWED)
		return;
	learn_target(server, event->name[0] ? event->name : address, event->port);
	if (event->name[0] && event->server_name[0] && !text_equal(event->name, HOST_LOOPBACK_NAME))
		learn_target(server, event->server_name, event->port);
}
