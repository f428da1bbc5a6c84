#include "lib/audit.h"

#include <string.h>
#include <syslog.h>
#include <time.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"

#define SCHEMA_VERSION 1

/* Opened for each event, so that rotation needs no signal. */
static int open_log(struct error *err)
{
	if (dir_ensure(LOG_DIR, 0700, err) < 0)
		return -1;

	const int fd =
		open(AUDIT_FILE, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
		     0600);
	return fd < 0 ? fail_errno(err, "open the audit log %s", AUDIT_FILE) : fd;
}

int audit_check(struct error *err)
{
	AUTO_CLOSE int fd = open_log(err);

	if (fd < 0)
		return -1;

	/* Reserving a block ahead finds a full disk while the client can still be told. */
	const off_t end = lseek(fd, 0, SEEK_END);
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, end, 1024) < 0 &&
	    (errno == ENOSPC || errno == EDQUOT))
		return fail_errno(err, "write the audit log %s", AUDIT_FILE);
	return 0;
}

json_t *audit_time(void)
{
	struct timespec now;
	struct tm parts;
	char seconds[32] = "";

	clock_gettime(CLOCK_REALTIME, &now);
	if (gmtime_r(&now.tv_sec, &parts))
		(void)strftime(seconds, sizeof(seconds), "%Y-%m-%dT%H:%M:%S", &parts);
	return json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

/* A full disk leaves half a line, which must not swallow the next event. */
static bool ends_midline(int fd)
{
	const off_t end = lseek(fd, 0, SEEK_END);
	char last;

	return end > 0 && pread(fd, &last, 1, end - 1) == 1 && last != '\n';
}

static int append(const json_t *event, struct error *err)
{
	AUTO_FREE char *line = json_line(event);
	AUTO_CLOSE int fd = open_log(err);

	if (fd < 0)
		return -1;
	/* The lock keeps another writer's line from being seen half written. */
	if (file_lock_fd(fd, AUDIT_FILE, err) < 0)
		return -1;
	if ((ends_midline(fd) && file_write_fd(fd, "\n", 1) < 0) ||
	    file_write_fd(fd, line, strlen(line)) < 0)
		return fail_errno(err, "write the audit log %s", AUDIT_FILE);
	return 0;
}

int audit(const char *event, const char *account, const char *jail, json_t *details,
	  struct error *err)
{
	AUTO_JSON json_t *object =
		json_pack("{si so ss so ss*}", "version", SCHEMA_VERSION, "time", audit_time(),
			  "event", event, "account", json_text(account), "jail", jail);
	struct error problem;

	if (details)
		json_object_update_new(object, details);
	if (append(object, &problem) == 0)
		return 0;
	syslog(LOG_AUTHPRIV | LOG_ERR, "lost a %s event: %s", event, problem.text);
	if (err)
		*err = problem;
	return -1;
}
