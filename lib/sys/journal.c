/* Speaks the journal's native protocol, which keeps libsystemd out of the monitor. */
#include "lib/sys/journal.h"

#include <ctype.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/rate.h"
#include "lib/base/text.h"
#include "lib/sys/process.h"

/* journald limits each priority of a unit by itself, and we are in sshd's. A flood gets its own. */
static int choose_priority(void)
{
	const uint64_t line_us = 100000, burst_us = 500 * line_us;
	static struct rate lines;

	if (rate_wait(&lines, burst_us, clock_us()))
		return LOG_DEBUG;
	rate_charge(&lines, line_us, clock_us());
	return LOG_INFO;
}

static int connect_log(bool *native)
{
	static const struct sockaddr_un addresses[] = { { AF_UNIX, "/run/systemd/journal/socket" },
							{ AF_UNIX, "/dev/log" } };
	AUTO_CLOSE int log = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	for (size_t i = 0; log >= 0 && i < COUNT(addresses); i++) {
		*native = i == 0;
		if (connect(log, (const struct sockaddr *)&addresses[i], sizeof(addresses[i])) == 0)
			return take_fd(&log);
	}
	return -1;
}

bool journal_is_there(void)
{
	bool native;
	AUTO_CLOSE int log = connect_log(&native);

	return log >= 0;
}

/* A line for each field. A string with a line end in it would start another, and so stays JSON. */
static char *fields(const json_t *event, const char *line, int priority)
{
	char *entry =
		xformat("SYSLOG_IDENTIFIER=agentjail\nSYSLOG_FACILITY=%d\nPRIORITY=%d\nMESSAGE=%s",
			LOG_FAC(LOG_AUTHPRIV), priority, line);
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)event, key, value) {
		const char *text = json_string_value(value);
		AUTO_FREE char *dumped =
			text && !strchr(text, '\n')
				? xstrdup(text)
				: json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
		AUTO_FREE char *name = xstrdup(key);

		for (char *c = name; *c; c++)
			*c = (char)toupper((unsigned char)*c);
		if (dumped && !json_is_null(value))
			xappend(&entry, "AGENTJAIL_%s=%s\n", name, dumped);
	}
	return entry;
}

int journal_send(const json_t *event, const char *line)
{
	const int priority = text_equal(json_get_text(event, "event"), "alert") ? LOG_WARNING
										: choose_priority();
	bool native;
	AUTO_CLOSE int log = connect_log(&native);

	if (log < 0)
		return -1;

	AUTO_FREE char *entry =
		native ? fields(event, line, priority)
		       : xformat("<%d>agentjail: %s", LOG_AUTHPRIV | priority, line);
	return send(log, entry, strlen(entry), MSG_NOSIGNAL) < 0 ? -1 : 0;
}
