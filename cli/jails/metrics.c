#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "cli/common/command.h"
#include "cli/jails/usage.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/store/audit.h"
#include "lib/store/audit_budget.h"
#include "lib/store/config_files.h"
#include "lib/store/keeper.h"
#include "lib/sys/file_replace.h"

static const struct metric {
	const char *name, *field, *help;
} of_jails[] = {
	{ "cpu_seconds_total", "cpu_us", "CPU time that the jail has used." },
	{ "memory_bytes", "memory", "Memory that the jail uses." },
	{ "tasks", "tasks", "Processes and threads in the jail." },
	{ "disk_read_bytes_total", "read", "Bytes that the jail has read from disks." },
	{ "disk_written_bytes_total", "written", "Bytes that the jail has written to disks." },
	{ "network_sent_bytes_total", "sent", "Bytes that the jail has sent to allowed hosts." },
	{ "network_received_bytes_total", "received",
	  "Bytes that the jail has received from allowed hosts." },
	{ "connections_total", "connections", "Relayed connections of the jail that have ended." },
	{ "denials_total", "denials", "Denials in the jail." },
	{ "grants", "grants", "Live grants of the jail." },
	{ "requests_waiting", "waiting", "Requests of the jail that wait for an admin." },
};

static void add_header(char **text, const char *prefix, const char *name, const char *help)
{
	xappend(text, "# HELP %s%s %s\n# TYPE %s%s %s\n", prefix, name, help, prefix, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

/* An account's name may have a backslash, and nothing else that a label must escape. */
static void add_start(char **text, const char *prefix, const char *name, const char *account)
{
	AUTO_FREE char *label = text_escape(account, strlen(account));

	xappend(text, "%s%s{account=\"%s\"", prefix, name, label);
}

static void add_jails(char **text, const json_t *jails)
{
	const json_t *jail;
	size_t index;

	for (const struct metric *metric = of_jails; metric < of_jails + COUNT(of_jails);
	     metric++) {
		add_header(text, "agentjail_jail_", metric->name, metric->help);
		json_array_foreach(jails, index, jail) {
			const uint64_t value =
				json_get_quantity(json_object_get(jail, "usage"), metric->field);

			if (value == UNLIMITED)
				continue;
			add_start(text, "agentjail_jail_", metric->name,
				  json_get_text(jail, "account"));
			if (text_equal(metric->field, "cpu_us"))
				xappend(text, ",jail=\"%s\"} %.6f\n", json_get_text(jail, "jail"),
					(double)value / 1e6);
			else
				xappend(text, ",jail=\"%s\"} %" PRIu64 "\n",
					json_get_text(jail, "jail"), value);
		}
	}
}

static void add_count(char **text, const char *name, const char *help, const struct strings *agents,
		      const json_t *jails, bool only_frozen)
{
	const json_t *jail;
	size_t index;

	add_header(text, "agentjail_", name, help);
	for (size_t i = 0; i < agents->count; i++) {
		unsigned count = 0;

		json_array_foreach(jails, index, jail)
			count += text_equal(json_get_text(jail, "account"), agents->item[i]) &&
				 (!only_frozen || json_is_true(json_object_get(jail, "frozen")));
		add_start(text, "agentjail_", name, agents->item[i]);
		xappend(text, "} %u\n", count);
	}
}

/* Most jails are gone before the next scrape, so these are the ones to alert on. */
static void add_events(char **text, const struct strings *agents)
{
	add_header(text, "agentjail_", "events_total",
		   "Audit events of the account since boot, by class.");
	for (size_t i = 0; i < agents->count; i++) {
		AUTO_CLOSE int file = budget_open(agents->item[i]);
		const struct budget budget = budget_read(file);

		for (size_t j = 0; j < BUDGET_CLASSES; j++) {
			add_start(text, "agentjail_", "events_total", agents->item[i]);
			xappend(text, ",class=\"%s\"} %" PRIu64 "\n", budget_classes[j].name,
				budget.of[j].total);
		}
	}
}

static void add_state(char **text, const struct strings *agents)
{
	add_header(text, "agentjail_", "state_incomplete",
		   "Whether the account's last snapshot failed or left something out.");
	for (size_t i = 0; i < agents->count; i++) {
		AUTO_FREE char *problem = keeper_problem(agents->item[i]);

		add_start(text, "agentjail_", "state_incomplete", agents->item[i]);
		xappend(text, "} %d\n", problem != NULL);
	}
}

static void add_gauge(char **text, const char *name, const char *help, long long value)
{
	add_header(text, "agentjail_", name, help);
	xappend(text, "agentjail_%s %lld\n", name, value);
}

static void add_host(char **text)
{
	AUTO_CONFIG struct config config = { 0 };
	struct error problem;

	add_gauge(text, "metrics_timestamp_seconds", "When these metrics were taken.", time(NULL));
	add_gauge(text, "config_readable",
		  "Whether the configuration is free of mistakes. If not, agents are refused.",
		  config_load(&config, &problem) == 0 &&
			  sections_check(config.sections, config.count, &problem) == 0);
	add_gauge(text, "audit_file_writable", "Whether the audit log's file takes events.",
		  audit_check(IN_FILE, &problem) == 0);
}

static int metrics(const struct arguments *arguments, struct error *err)
{
	AUTO_JSON json_t *jails = jails_with_usage(err);
	AUTO_STRINGS struct strings agents = { 0 };
	AUTO_FREE char *text = NULL;

	if (!jails || account_list_agents(&agents, err) < 0)
		return -1;
	add_host(&text);
	add_count(&text, "jails", "Live jails of the account.", &agents, jails, false);
	add_count(&text, "jails_frozen", "Frozen jails of the account.", &agents, jails, true);
	add_events(&text, &agents);
	add_state(&text, &agents);
	add_jails(&text, jails);
	if (arguments->count)
		return file_replace(arguments->operands[0], text, 0644, err);
	(void)fputs(text, stdout);
	return EXIT_YES;
}

const struct command_spec metrics_command = {
	.name = "metrics",
	.synopsis = "[FILE]",
	.summary = "Print metrics for Prometheus",
	.help = "Prints metrics in Prometheus's text format, or replaces FILE with them in one "
		"step, as\n"
		"node_exporter's textfile collector wants. \"list --json\" has each jail's "
		"figures.\n",
	.most = 1,
	.needs_root = true,
	.run = metrics,
};
