#include "cli/common/colour.h"
#include "cli/common/command.h"
#include "cli/jails/usage.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/config_files.h"
#include "lib/store/fingerprint.h"
#include "lib/store/stopped.h"
#include "lib/sys/json_output.h"

#define ROW "%-12s  %-16s  %-10s  %-24s  %-15s  %7s %7s %5s %7s %7s %7s  "

/* A jail is stale if a new login would not join it, as also if that would be refused. */
static void add_standing(const struct config *config, json_t *record)
{
	const bool tool = json_object_get(record, "tool");
	struct error ignored;
	AUTO_JSON json_t *marks =
		config && !tool
			? policy_marks_of(config, json_get_text(record, "account"), &ignored)
			: NULL;
	json_t *conflicts = marks ? marks_conflicts(record, marks) : json_array();

	json_object_update_new(record,
			       json_pack("{sb sb so}", "stale",
					 !tool && (!marks || json_array_size(conflicts)),
					 "needs_reload", marks && marks_need_reload(record, marks),
					 "stale_for", conflicts));
}

static void finish_records(json_t *jails)
{
	static const char *const internal[] = { "version",   "fingerprint", "built",	    "unfit",
						"scope_key", "keys",	    FROZEN_BY_OWNER };
	AUTO_CONFIG struct config config = { 0 };
	struct error ignored;
	const bool valid = config_load(&config, &ignored) == 0;
	json_t *jail;
	size_t index;

	json_array_foreach(jails, index, jail) {
		add_standing(valid ? &config : NULL, jail);
		for (size_t i = 0; i < COUNT(internal); i++)
			json_object_del(jail, internal[i]);
	}
}

static char *format_cpu(uint64_t microseconds)
{
	return xformat("%.1fs", (double)microseconds / 1e6);
}

/* The sum of up to two figures, or a dash. Allocated. */
static char *cell(const json_t *jail, char *(*format)(uint64_t), const char *first,
		  const char *second)
{
	const json_t *usage = json_object_get(jail, "usage");
	const uint64_t value = json_get_quantity(usage, first);

	return value == UNLIMITED ? xstrdup("-")
				  : format(value + (second ? json_get_quantity(usage, second) : 0));
}

static void print_row(const json_t *jail)
{
	AUTO_FREE char *cpu = cell(jail, format_cpu, "cpu_us", NULL);
	AUTO_FREE char *memory = cell(jail, format_size, "memory", NULL);
	AUTO_FREE char *tasks = cell(jail, format_count, "tasks", NULL);
	AUTO_FREE char *io = cell(jail, format_size, "read", "written");
	AUTO_FREE char *network = cell(jail, format_size, "sent", "received");
	AUTO_FREE char *denials = cell(jail, format_count, "denials", NULL);
	AUTO_FREE char *state = xformat(
		"%s%s%s%s%s%s",
		json_is_true(json_object_get(jail, "frozen")) ? "frozen"
		: json_get_quantity(jail, "connections")      ? "running"
							      : "lingering",
		json_is_true(json_object_get(jail, "stale")) ? ", stale" : "",
		json_is_true(json_object_get(jail, "needs_reload")) ? ", needs reload" : "",
		text_equal(json_get_text(jail, "mode"), "learn") ? ", learning" : "",
		json_object_get(jail, "tool") ? ", tool " : "", json_get_text(jail, "tool"));

	printf(ROW, json_get_text(jail, "jail"), json_get_text(jail, "account"),
	       json_get_text(jail, "profile"), json_get_text(jail, "started"),
	       json_get_text(jail, "source")[0] ? json_get_text(jail, "source") : "-", cpu, memory,
	       tasks, io, network, denials);
	print_tinted(text_after(state, "frozen")    ? TINT_BAD
		     : strchr(state, ',')	    ? TINT_NOTABLE
		     : text_after(state, "running") ? TINT_GOOD
						    : TINT_NONE,
		     "%s", state);
	putchar('\n');
}

static int list(const struct arguments *arguments, struct error *err)
{
	AUTO_JSON json_t *jails = jails_with_usage(err);
	const json_t *jail;
	size_t index;

	if (!jails)
		return -1;
	finish_records(jails);

	if (arguments->option[OPT_JSON]) {
		json_print(json_incref(jails));
		return EXIT_YES;
	}
	print_tinted(TINT_HEADING, ROW "%s", "JAIL", "ACCOUNT", "PROFILE", "STARTED", "SOURCE",
		     "CPU", "MEMORY", "TASKS", "I/O", "NETWORK", "DENIALS", "STATE");
	putchar('\n');
	json_array_foreach(jails, index, jail)
		print_row(jail);
	return EXIT_YES;
}

const struct command_spec list_command = {
	.name = "list",
	.synopsis = "[--json]",
	.summary = "List the live jails",
	.help = "Lists the live jails, and sweeps up after any whose monitor was killed. A jail\n"
		"is stale if it cannot take a changed setting: new logins no longer join it.\n",
	.options = TAKES(OPT_JSON),
	.needs_root = true,
	.run = list,
};
