#include "cli/host/jails.h"

#include "cli/host/caller.h"
#include "lib/base/json_list.h"
#include "lib/base/text.h"
#include "lib/store/registry_kill.h"
#include "lib/store/registry_sweep.h"
#include "lib/store/stopped.h"
#include "lib/sys/freezer.h"

/* A record that cannot be read counts as having the key. */
static bool has_seen_key(const struct jail_entry *jail, const char *key)
{
	struct error ignored;
	AUTO_JSON json_t *record = registry_read(jail, &ignored);

	return !record || json_array_has_text(json_object_get(record, "keys"), key);
}

static bool is_unused(const struct jail_entry *jail)
{
	struct error ignored;
	AUTO_JSON json_t *record = registry_read(jail, &ignored);

	return record && !json_get_quantity(record, "connections") &&
	       !json_object_get(record, "tool") && cgroup_frozen(jail->account, jail->id) == 0;
}

struct choice {
	const char *which, *key;
	bool unused;
};

/* Opens the registry, and keeps only the chosen jails in its list. */
static int choose(struct registry *registry, const struct choice *choice, struct error *err)
{
	const char *which = choice->which;
	size_t chosen = 0;

	if (caller_open_registry(registry, true, err) < 0)
		return -1;
	for (size_t i = 0; i < registry->count; i++) {
		const struct jail_entry jail = registry->jails[i];

		if ((!which || text_equal(which, jail.id) || text_equal(which, jail.account)) &&
		    (!choice->key || has_seen_key(&jail, choice->key)) &&
		    (!choice->unused || is_unused(&jail)))
			registry->jails[chosen++] = jail;
	}
	registry->count = chosen;
	for (size_t i = 0; caller_owner() && i < chosen; i++)
		if (stopped_check_for_owner(registry->jails[i].account, registry, err) < 0)
			return -1;
	return (int)chosen;
}

static int end(const struct choice *choice, bool restart, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	const int chosen = choose(&registry, choice, err);

	/* A monitor needs the lock to remove its jail. */
	registry_unlock(&registry);
	for (size_t i = 0; restart && i < registry.count; i++)
		if (cgroup_frozen(registry.jails[i].account, registry.jails[i].id) > 0)
			return fail(err, "jail %s is frozen; thaw it or kill it",
				    registry.jails[i].id);
	if (chosen < 0 || registry_kill(registry.jails, registry.count, restart, err) < 0)
		return -1;
	registry_close(&registry);
	/* This sweeps up after any that had to be forced. */
	return registry_open_urgently(&registry, err) < 0 ? -1 : chosen;
}

int jails_end(const char *which, const char *key, struct error *err)
{
	return end(&(struct choice){ which, .key = key }, false, err);
}

int jails_end_unused(const char *which, struct error *err)
{
	return end(&(struct choice){ which, .unused = true }, false, err);
}

int jails_restart(const char *which, struct error *err)
{
	return end(&(struct choice){ .which = which }, true, err);
}

/* Only the owner's own freeze is marked, so whatever else has frozen a jail holds against her. */
static int mark_freeze(const struct jail_entry *jail, bool by_owner, struct error *err)
{
	AUTO_JSON json_t *record = registry_read(jail, err);

	if (!record)
		return -1;
	if (by_owner == json_is_true(json_object_get(record, FROZEN_BY_OWNER)))
		return 0;
	json_object_set_new(record, FROZEN_BY_OWNER, json_boolean(by_owner));
	return registry_update(jail, record, err);
}

int jails_freeze(const char *which, bool frozen, struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	int result = choose(&registry, &(struct choice){ .which = which }, err);

	if (result < 0)
		return -1;
	for (size_t i = 0; !frozen && !caller_owner() && i < registry.count; i++)
		if (registry_unstop(registry.jails[i].account, err) < 0)
			result = -1;
	/* With the lock held, so that no new jail starts between two of these. */
	for (size_t i = 0; i < registry.count; i++)
		if (cgroup_freeze(registry.jails[i].account, registry.jails[i].id, frozen, true,
				  err) < 0 ||
		    mark_freeze(&registry.jails[i], frozen && caller_owner(), err) < 0)
			result = -1;
	if (frozen || result < 0 || caller_owner())
		return result;

	const int marks = registry_unstop(which, err);
	return marks < 0 ? -1 : marks && !result ? 1 : result;
}
