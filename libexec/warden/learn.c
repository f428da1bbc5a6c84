#include "libexec/warden/learn.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/path_parse.h"
#include "lib/base/text.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/sys/strings_file.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"

/* Paths have a cap of their own, since an agent can look for any number of them. */
#define PATHS_MAX 1024
#define OTHERS_MAX 2048
#define PATH_LENGTH_MAX 256

static json_t *known[2]; /* the others, and the paths */

void learn_start(int earlier)
{
	AUTO_STRINGS struct strings grants = { 0 };

	known[0] = json_object();
	known[1] = json_object();
	strings_read(earlier, 0, &grants);
	for (size_t i = 0; i < grants.count; i++)
		json_object_set_new(known[!!text_after(grants.item[i], "read:")], grants.item[i],
				    json_true());
}

void learn(const char *kind, const char *subject)
{
	AUTO_FREE char *grant = xformat("%s:%s", kind, subject);
	const bool path = text_equal(kind, "read");
	struct error err;

	if (json_object_get(known[path], grant) ||
	    json_object_size(known[path]) >= (path ? PATHS_MAX : OTHERS_MAX))
		return;
	json_object_set_new(known[path], grant, json_true());
	if (monitor_tell(OP_LEARN, grant, NULL, &err) < 0)
		event_log("refusal", json_pack("{so}", "reason", json_text(err.text)), NULL);
}

void learn_missing(const char *text)
{
	struct error ignored;
	AUTO_FREE char *path = path_normalise(text, &ignored);

	if (path && strlen(path) <= PATH_LENGTH_MAX && text_is_printable(path) &&
	    access_path(grants_access(), path) == REACH_NONE)
		learn("read", path);
}

static void learn_target(const char *host, uint16_t port)
{
	const struct net_rules firm = access_firm_rules(grants_access());
	AUTO_FREE char *text = xformat("%s:%u", host, port);
	struct net_rule target;
	struct error ignored;

	if (net_target_parse(text, &target, &ignored) == 0 &&
	    net_judge_target(&firm, &target) != NET_ALLOWED) {
		AUTO_FREE char *normal = net_rule_format(&target);

		learn("net", normal);
	}
}

void learn_connection(const struct net_event *event)
{
	AUTO_FREE char *address = prefix_format(&(struct prefix){ event->address, 128 }, true);

	if (!policy_learns(grants_access()->policy) || event->verdict != NET_ALLOWED)
		return;
	learn_target(event->name[0] ? event->name : address, event->port);
	if (event->name[0] && event->server_name[0] && !text_equal(event->name, HOST_LOOPBACK_NAME))
		learn_target(event->server_name, event->port);
}
