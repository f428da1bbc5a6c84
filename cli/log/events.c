#include "cli/log/events.h"

#include <inttypes.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "cli/host/caller.h"
#include "cli/log/rotated.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/text.h"

#define TIME_FIELD "\"time\":\""
#define TO_SECONDS strlen("2026-03-02T09:15:00")

/* Far quicker than parsing it. The event's own time is its first, and such times sort as text. */
static bool is_before(const char *line, const char *since)
{
	const char *field = strstr(line, TIME_FIELD);

	return field && strncmp(field + strlen(TIME_FIELD), since, TO_SECONDS) < 0;
}

/* Reads up to the last whole line. Returns false once the reader has had enough. */
static bool drain(FILE *log, const struct reading *reading, bool grows)
{
	AUTO_JSON json_t *since = event_format_time(reading->since);
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	clearerr(log);
	for (ssize_t length; (length = getline(&line, &size, log)) > 0;) {
		if (line[length - 1] != '\n')
			return !grows || fseek(log, -length, SEEK_CUR) == 0;

		AUTO_JSON json_t *event = (reading->needle && !strstr(line, reading->needle)) ||
							  is_before(line, json_string_value(since))
						  ? NULL
						  : json_loads(line, 0, NULL);
		if (event && !reading->each(event, reading->context))
			return false;
	}
	return fflush(stdout) == 0;
}

/* Returns 0 once the reader has had enough. A file that cannot be read does not hide the others. */
static int read_rotated(const struct reading *reading, bool *damaged, struct error *err)
{
	AUTO_STRINGS struct strings paths = { 0 };
	bool more = true;

	if (rotated_list(&paths, err) < 0)
		return -1;
	for (size_t i = 0; more && i < paths.count; i++) {
		struct rotated file = { 0 };
		struct stat status;

		if (stat(paths.item[i], &status) == 0 && status.st_mtime < reading->since)
			continue;
		if (rotated_open(paths.item[i], &file, err) < 0) {
			*damaged = true;
			continue;
		}
		more = drain(file.text, reading, false);
		*damaged |= rotated_close(paths.item[i], &file, more, err) < 0;
	}
	return more;
}

static bool is_current(FILE *log)
{
	struct stat ours, named;

	return stat(AUDIT_FILE, &named) < 0 ||
	       (log && fstat(fileno(log), &ours) == 0 && ours.st_ino == named.st_ino &&
		named.st_size >= ftell(log));
}

int events_read(const struct reading *reading, struct error *err)
{
	AUTO_CLOSE int changes = reading->follow ? caller_inotify() : -1;
	char drained[4096];

	if (reading->follow && inotify_add_watch(changes, LOG_DIR, IN_MODIFY | IN_CREATE) < 0)
		return fail_errno(err, "watch %s", LOG_DIR);

	bool damaged = false;
	const int more = reading->last_bytes ? 1 : read_rotated(reading, &damaged, err);
	if (more <= 0)
		return more;

	FILE *log = fopen(AUDIT_FILE, "re");
	if (!log && errno != ENOENT)
		return fail_errno(err, "read %s", AUDIT_FILE);
	if (log && reading->last_bytes)
		(void)fseek(log, -reading->last_bytes, SEEK_END);
	for (;;) {
		/* Asked first, so that the old file is read to its very end. */
		const bool current = is_current(log);

		if ((log && !drain(log, reading, true)) ||
		    (reading->at_end && !reading->at_end()) || !reading->follow ||
		    (current && read(changes, drained, sizeof(drained)) < 0))
			break;
		if (!current && log)
			(void)fclose(log);
		if (!current)
			log = fopen(AUDIT_FILE, "re");
	}
	if (log)
		(void)fclose(log);
	return damaged ? -1 : 0;
}

time_t event_time(const json_t *event)
{
	struct tm parts = { 0 };

	return strptime(json_get_text(event, "time"), "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts)
										   : 0;
}

int event_parse_moment(const char *text, time_t *moment, struct error *err)
{
	static const char *const forms[] = { "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S",
					     "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d" };
	uint64_t seconds;

	for (size_t i = 0; text && i < COUNT(forms); i++) {
		struct tm parts = { 0 };
		const char *rest = strptime(text, forms[i], &parts);

		if (rest && rest[0] == '.')
			rest += 1 + strspn(rest + 1, "0123456789");
		if (rest && (!rest[0] || text_equal(rest, "Z"))) {
			*moment = timegm(&parts);
			return 0;
		}
	}
	if (text && parse_duration(text, &seconds, err) < 0)
		return fail(err,
			    "\"%.60s\" is not a time; write one like 2h, 2026-03-02 or "
			    "2026-03-02T09:15",
			    text);
	if (text)
		*moment = time(NULL) - (time_t)seconds;
	return 0;
}

json_t *event_format_time(time_t moment)
{
	char text[32] = "";
	struct tm parts;

	if (gmtime_r(&moment, &parts))
		(void)strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts);
	return json_string(text);
}

char *event_channel(const json_t *event)
{
	return xformat("%s %" PRIu64, json_get_text(event, "jail"),
		       json_get_quantity(event, "channel"));
}
