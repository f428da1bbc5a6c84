#include "cli/host/caller.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/store/config_files.h"
#include "lib/store/owner.h"
#include "lib/store/registry_sweep.h"
#include "lib/sys/process.h"

/* A command that follows the log must notice when an agent is no longer hers. */
#define KNOWN_MS 2000

static struct account owner;
static struct config config;
static json_t *known; /* for each name: since when it is hers, or false */
static uint64_t known_ms;
static const char *kept_in_sight;

int caller_identify(struct error *err)
{
	const char *name = geteuid() == 0 ? getenv(OWNER_VARIABLE) : NULL;

	return name ? owner_lookup(name, &owner, err) : 0;
}

const struct account *caller_owner(void)
{
	return owner.name ? &owner : NULL;
}

const char *caller_name(void)
{
	const char *admin = getenv("SUDO_USER");

	return owner.name ? owner.name : admin ? admin : "root";
}

int caller_inotify(void)
{
	if (owner.name && seteuid(owner.uid) < 0)
		return -1;

	AUTO_CLOSE int changes = inotify_init1(IN_CLOEXEC);
	return owner.name && seteuid(0) < 0 ? -1 : take_fd(&changes);
}

static const char *hers_since(const char *agent)
{
	AUTO_ACCOUNT struct account now = { 0 };
	struct account_record record;
	struct error ignored;

	if (!known || clock_ms() - known_ms > KNOWN_MS) {
		json_decref(known);
		known = json_object();
		config_free(&config);
		if (config_load(&config, &ignored) < 0)
			config_free(&config);
		known_ms = clock_ms();
	}
	if (!json_object_get(known, agent))
		json_object_set_new_nocheck(
			known, agent,
			owner_lookup(owner.name, &now, &ignored) == 0 &&
					owner_has(&config, &now, agent) &&
					account_record_read(agent, &record, &ignored) > 0
				? json_string(record.added)
				: json_false());
	return json_string_value(json_object_get(known, agent));
}

bool caller_sees(const char *agent)
{
	return !owner.name || (kept_in_sight && strcmp(agent, kept_in_sight) == 0) ||
	       hers_since(agent);
}

void caller_keep_seeing(const char *agent)
{
	kept_in_sight = caller_sees(agent) ? agent : NULL;
}

bool caller_sees_event(const json_t *event)
{
	const char *since = owner.name ? hers_since(json_get_text(event, "account")) : "";

	return since && strcmp(json_get_text(event, "time"), since) >= 0;
}

int caller_open_registry(struct registry *registry, bool urgently, struct error *err)
{
	AUTO_REGISTRY struct registry unlocked = REGISTRY_INIT;
	size_t kept = 0;

	/* So that the accounts are looked up before logins have to wait for us. */
	if (owner.name && registry_list(NULL, &unlocked, err) < 0)
		return -1;
	for (size_t i = 0; i < unlocked.count; i++)
		caller_sees(unlocked.jails[i].account);
	if ((urgently ? registry_open_urgently : registry_open)(registry, err) < 0)
		return -1;
	for (size_t i = 0; i < registry->count; i++)
		if (caller_sees(registry->jails[i].account))
			registry->jails[kept++] = registry->jails[i];
	registry->count = kept;
	return 0;
}
