#include "lib/store/audit.h"

#include <inttypes.h>
#include <sys/statvfs.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/store/audit_budget.h"
#include "lib/sys/file.h"
#include "lib/sys/journal.h"
#include "lib/sys/lock.h"
#include "lib/sys/timestamp.h"

#define SCHEMA_VERSION 1
#define SEQUENCE_FILE STATE_DIR "/sequence"
#define SEQUENCE_VERSION 1

/* Opened for each event, so that rotation needs no signal. */
static int open_log(bool for_agent, struct error *err)
{
	const int flags = O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	AUTO_CLOSE int fd = open(AUDIT_FILE, flags, 0600);
	struct statvfs space;

	if (fd < 0 && errno == ENOENT) {
		if (dir_ensure(LOG_DIR, 0700, err) < 0)
			return -1;
		fd = open(AUDIT_FILE, flags, 0600);
	}
	if (fd < 0)
		return fail_errno(err, "open the audit log %s", AUDIT_FILE);
	/* The last of the disk is left to the host, and to what admins do. */
	errno = ENOSPC;
	if (for_agent && fstatvfs(fd, &space) == 0 && space.f_blocks &&
	    space.f_bfree * space.f_frsize <=
		    MIN(AUDIT_RESERVE, space.f_blocks * space.f_frsize / 20))
		return fail_errno(err, "write the audit log %s", AUDIT_FILE);
	return take_fd(&fd);
}

int audit_check(enum audit_place place, struct error *err)
{
	AUTO_CLOSE int fd = open_log(true, err);

	return fd >= 0 || (place == IN_FILE_OR_JOURNAL && journal_is_there()) ? 0 : -1;
}

/* A full disk leaves half a line, which must not swallow the next event. */
static bool ends_midline(int fd)
{
	const off_t end = lseek(fd, 0, SEEK_END);
	char last;

	return end > 0 && pread(fd, &last, 1, end - 1) == 1 && last != '\n';
}

static int append(const char *line, bool for_agent, struct error *err)
{
	AUTO_CLOSE int fd = open_log(for_agent, err);

	if (fd < 0)
		return -1;
	if ((ends_midline(fd) && file_write_fd(fd, "\n", 1) < 0) ||
	    file_write_fd(fd, line, strlen(line)) < 0)
		return fail_errno(err, "write the audit log %s", AUDIT_FILE);
	return 0;
}

/* Rewritten in place and at one size, which a full disk still allows. A lost event leaves a gap. */
static json_t *next_number(int counter)
{
	AUTO_FREE char *before =
		lseek(counter, 0, SEEK_SET) < 0 ? NULL : file_read_fd(counter, NULL);
	AUTO_JSON json_t *stored = json_loads(before, 0, NULL);
	const uint64_t number = json_get_quantity(stored, "version") == SEQUENCE_VERSION
					? json_get_quantity(stored, "last") + 1
					: 1;
	AUTO_FREE char *text =
		xformat("{\"version\":%d,\"last\":%20" PRIu64 "}\n", SEQUENCE_VERSION, number);

	return counter < 0 || pwrite(counter, text, strlen(text), 0) < 0 ? json_null()
									 : json_quantity(number);
}

static json_t *compose(const char *event, const char *account, const char *jail, json_t *details)
{
	json_t *object =
		json_pack("{si sn so ss so ss*}", "version", SCHEMA_VERSION, "sequence", "time",
			  json_time(), "event", event, "account", json_text(account), "jail", jail);

	/* A detail never replaces one of the fields that every event has. */
	if (details)
		json_object_update_missing_new(object, details);
	return object;
}

static int publish(json_t *event, struct error *err)
{
	struct error unnumbered;
	/* Its lock puts all writers in one order. */
	AUTO_CLOSE int counter = file_lock(SEQUENCE_FILE, &unnumbered);

	json_object_set_new(event, "sequence", next_number(counter));

	AUTO_FREE char *line = json_line(event);
	const int filed = append(line, !text_equal(json_get_text(event, "event"), "admin"), err);
	return journal_send(event, line) == 0 ? 0 : filed;
}

int audit(const char *event, const char *account, const char *jail, json_t *details,
	  struct error *err)
{
	struct error problem;
	AUTO_JSON json_t *object = compose(event, account, jail, details);
	json_t *counts = NULL;
	const bool admitted = budget_admit(object, &counts);

	if (counts) {
		AUTO_JSON json_t *summary =
			compose("suppressed", account, NULL, json_pack("{so}", "counts", counts));

		publish(summary, &problem);
	}
	return admitted ? publish(object, err ? err : &problem) : 1;
}
