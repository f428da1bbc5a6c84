/*
 * agentjail-scope UNIT NAME=VALUE...
 *
 * Asks systemd to start a jail's scope, given its Slice first, or to set the limits of a unit. It
 * is a program of its own so that libsystemd stays out of the long-lived monitor.
 */
#include <signal.h>
#include <stdio.h>
#include <systemd/sd-bus.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/report.h"
#include "lib/base/text.h"

#define MANAGER_PATH "/org/freedesktop/systemd1"
#define MANAGER "org.freedesktop.systemd1.Manager"

struct job {
	const char *unit;
	char *result;
};

/* All of these return a negative errno, as sd-bus does. */

/* systemd's own socket, which works while the message bus is down or restarting. */
static int connect_manager(sd_bus **bus)
{
	int result = sd_bus_new(bus);

	if (result >= 0)
		result = sd_bus_set_address(*bus, "unix:path=/run/systemd/private");
	return result < 0 ? result : sd_bus_start(*bus);
}

static int add_property(sd_bus_message *call, const char *assignment)
{
	const char *value = strchr(assignment, '=');
	uint64_t number;

	if (!value)
		return -EINVAL;

	AUTO_FREE char *name = xstrndup(assignment, (size_t)(value++ - assignment));
	if (text_equal(name, "Slice") || text_equal(name, "Description"))
		return sd_bus_message_append(call, "(sv)", name, "s", value);
	if (!text_number(value, &number))
		return -EINVAL;
	if (text_equal(name, "PIDs"))
		return sd_bus_message_append(call, "(sv)", name, "au", 1, (uint32_t)number);
	if (!text_equal(name, "IOBandwidthMax"))
		return sd_bus_message_append(call, "(sv)", name, "t", number);

	const char *device = strchr(value, '/');
	return sd_bus_message_append(call, "(sv)(sv)", "IOReadBandwidthMax", "a(st)", 1, device,
				     number, "IOWriteBandwidthMax", "a(st)", 1, device, number);
}

static int compose(sd_bus_message *call, bool scope, char *const *argv)
{
	int result = scope ? sd_bus_message_append(call, "ss", argv[1], "fail")
			   : sd_bus_message_append(call, "sb", argv[1], true);

	if (result >= 0)
		result = sd_bus_message_open_container(call, 'a', "(sv)");
	if (result >= 0 && scope)
		result =
			sd_bus_message_append(call, "(sv)(sv)(sv)", "Delegate", "b", true,
					      "CollectMode", "s", "inactive-or-failed",
					      /* An init ignores the signals that it could catch. */
					      "KillSignal", "i", SIGKILL);
	for (argv += 2; result >= 0 && *argv; argv++)
		result = add_property(call, *argv);
	if (result >= 0)
		result = sd_bus_message_close_container(call);
	return result >= 0 && scope ? sd_bus_message_append(call, "a(sa(sv))", 0) : result;
}

static int on_job_removed(sd_bus_message *signal, void *context, sd_bus_error *unused)
{
	struct job *job = context;
	const char *unit, *result;

	(void)unused;
	if (sd_bus_message_read(signal, "uoss", NULL, NULL, &unit, &result) >= 0 &&
	    text_equal(unit, job->unit) && !job->result)
		job->result = xstrdup(result);
	return 0;
}

static int await_job(sd_bus *bus, const struct job *job)
{
	int result = 0;

	while (result >= 0 && !job->result)
		if ((result = sd_bus_process(bus, NULL)) == 0)
			result = sd_bus_wait(bus, UINT64_MAX);
	return result;
}

int main(int argc, char **argv)
{
	__attribute__((cleanup(sd_bus_unrefp))) sd_bus *bus = NULL;
	__attribute__((cleanup(sd_bus_message_unrefp))) sd_bus_message *call = NULL;
	__attribute__((cleanup(sd_bus_error_free))) sd_bus_error problem = SD_BUS_ERROR_NULL;
	static struct job job;

	if (argc < 3) {
		report("agentjail-scope is started by the builder or a monitor alone");
		return 2;
	}
	alarm(45);
	job.unit = argv[1];

	const bool scope = text_after(argv[2], "Slice=");
	int result = connect_manager(&bus);
	if (result >= 0)
		result = sd_bus_match_signal(bus, NULL, NULL, MANAGER_PATH, MANAGER, "JobRemoved",
					     on_job_removed, &job);
	if (result >= 0)
		result = sd_bus_message_new_method_call(bus, &call, NULL, MANAGER_PATH, MANAGER,
							scope ? "StartTransientUnit"
							      : "SetUnitProperties");
	if (result >= 0)
		result = compose(call, scope, argv);
	if (result >= 0)
		result = sd_bus_call(bus, call, 0, &problem, NULL);
	if (result >= 0 && scope)
		result = await_job(bus, &job);
	if (result >= 0 && (!scope || text_equal(job.result, "done")))
		return 0;
	(void)fprintf(stderr, "%s: %s\n", job.unit,
		      result >= 0	? job.result
		      : problem.message ? problem.message
					: strerror(-result));
	return 1;
}
