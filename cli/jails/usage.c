#include "cli/jails/usage.h"

#include "cli/host/caller.h"
#include "cli/host/questions.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/registry_sweep.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/file.h"
#include "lib/sys/freezer.h"
#include "lib/sys/json_output.h"

/* Of all disks together. */
static json_t *io_total(const char *table, const char *field)
{
	uint64_t total = 0, bytes;

	for (const char *at = table; at && (at = strstr(at, field)); at++)
		total += text_number(at + strlen(field), &bytes) ? bytes : 0;
	return table ? json_quantity(total) : json_null();
}

static json_t *measure(const struct jail_entry *jail)
{
	static const char *const counted[] = { "sent",	  "received", "connections",
					       "denials", "grants",   "waiting" };
	AUTO_FREE char *path = cgroup_path(CGROUP_JAIL, jail->account, jail->id);
	AUTO_CLOSE int cgroup = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *io = file_read(cgroup, "io.stat");
	struct error ignored;
	AUTO_JSON json_t *told =
		question_put(jail, &(struct question){ .verb = VERB_USAGE }, &ignored);
	json_t *usage = json_pack("{so so so so so}", "cpu_us",
				  json_counter(cgroup, "cpu.stat", "usage_usec"), "memory",
				  json_counter(cgroup, "memory.current", NULL), "tasks",
				  json_counter(cgroup, "pids.current", NULL), "read",
				  io_total(io, " rbytes="), "written", io_total(io, " wbytes="));

	for (size_t i = 0; i < COUNT(counted); i++)
		json_object_set_new(usage, counted[i],
				    json_quantity(json_get_quantity(told, counted[i])));
	return usage;
}

json_t *jails_with_usage(struct error *err)
{
	AUTO_REGISTRY struct registry registry = REGISTRY_INIT;
	AUTO_JSON json_t *jails = json_array();

	if (caller_open_registry(&registry, false, err) < 0)
		return NULL;
	for (const struct jail_entry *jail = registry.jails; jail < registry.jails + registry.count;
	     jail++) {
		json_t *record = registry_read(jail, err);

		if (!record)
			return NULL;

		const int frozen = cgroup_frozen(jail->account, jail->id);
		if (frozen < 0) {
			json_decref(record);
			fail_errno(err, "see whether jail %s is frozen", jail->id);
			return NULL;
		}
		json_object_set_new(record, "frozen", json_boolean(frozen));
		json_object_update_missing_new(
			record,
			json_pack("{si si}", "monitor", jail->monitor, "warden", jail->monitor));
		json_array_append_new(jails, record);
	}
	/* Neither a slow warden nor a slow reader of our output may hold up logins. */
	registry_unlock(&registry);
	for (size_t i = 0; i < registry.count; i++)
		json_object_set_new(json_array_get(jails, i), "usage", measure(&registry.jails[i]));
	return json_incref(jails);
}
