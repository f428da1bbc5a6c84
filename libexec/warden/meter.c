#include "libexec/warden/meter.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/rate.h"
#include "lib/base/text.h"
#include "lib/sys/process.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/ration.h"

#define NOTICEABLE_MS 1000
#define LOG_EVERY_US 10000000
#define LARGEST_FOLIO (2 * MIB)

static const enum key_id memory_keys[] = { KEY_MEMORY, KEY_ACCOUNT_MEMORY, KEY_OWNER_MEMORY,
					   KEY_TOTAL_MEMORY };
static const enum key_id task_keys[] = { KEY_TASKS, KEY_ACCOUNT_TASKS, KEY_OWNER_TASKS,
					 KEY_TOTAL_TASKS };
static const enum key_id cpu_keys[] = { KEY_CPU, KEY_ACCOUNT_CPU };

static const int *files;
/* The counters as last read. */
static uint64_t oom_kills, ooms[CGROUP_LEVELS], refused_forks[CGROUP_LEVELS];

static uint64_t limit(enum key_id id)
{
	return access_limit(grants_access(), id);
}

static bool has(size_t counter)
{
	return files[WARDEN_COUNTERS + counter] >= 0;
}

/* It lasts until the next call, and is empty where the host has no such counter. */
static const char *text_of(size_t counter)
{
	static char text[16384];
	const ssize_t length =
		has(counter) ? pread(files[WARDEN_COUNTERS + counter], text, sizeof(text) - 1, 0)
			     : 0;

	text[MAX(length, 0)] = '\0';
	return text;
}

static uint64_t count(size_t counter, const char *name)
{
	AUTO_FREE char *field =
		name ? text_field(text_of(counter), name) : xstrdup(text_of(counter));
	uint64_t value = 0;

	return field && text_number(field, &value) ? value : 0;
}

static bool rose(uint64_t *last, uint64_t now)
{
	const bool higher = now > *last;

	*last = now;
	return higher;
}

/* A kill is counted where the victim is, and the shortage where the limit is. */
static limit_set read_memory(bool first)
{
	limit_set hit = 0;

	if (!rose(&oom_kills, count(COUNTER_MEMORY_EVENTS, "oom_kill")) && !first)
		return 0;
	for (size_t level = 0; level < CGROUP_LEVELS; level++)
		if (rose(&ooms[level], count(COUNTER_OOMS + level, "oom")) && !hit)
			hit = LIMIT_BIT(memory_keys[level]);
	return hit ? hit : LIMIT_BIT(HOST_MEMORY);
}

/* Before Linux 6.11 a refused fork is counted where it was tried, whichever limit refused it. */
static limit_set guess_task_limit(void)
{
	for (size_t level = 0; level < CGROUP_LEVELS; level++)
		if (count(COUNTER_PIDS_PEAK + level, NULL) >= limit(task_keys[level]))
			return LIMIT_BIT(task_keys[level]);
	return LIMIT_BIT(KEY_TASKS);
}

static limit_set read_tasks(void)
{
	limit_set hit = 0;

	if (!has(COUNTER_REFUSED_FORKS))
		return rose(&refused_forks[0], count(COUNTER_PIDS_EVENTS, "max"))
			       ? guess_task_limit()
			       : 0;
	for (size_t level = 0; level < CGROUP_LEVELS; level++)
		if (limit(task_keys[level]) != UNLIMITED &&
		    rose(&refused_forks[level], count(COUNTER_REFUSED_FORKS + level, "max")))
			hit |= LIMIT_BIT(task_keys[level]);
	return hit;
}

void meter_start(const int *fds, wakeup_function *changed)
{
	static const size_t watched[] = { COUNTER_MEMORY_EVENTS, COUNTER_PIDS_EVENTS,
					  COUNTER_REFUSED_FORKS + CGROUP_ACCOUNT,
					  COUNTER_REFUSED_FORKS + CGROUP_OWNER,
					  COUNTER_REFUSED_FORKS + CGROUP_ALL };

	files = fds;
	read_memory(true);
	read_tasks();
	for (size_t i = 0; i < COUNT(watched); i++)
		if (has(watched[i]))
			loop_watch(files[WARDEN_COUNTERS + watched[i]], LOOP_EDGE, changed, NULL);
}

limit_set meter_read(void)
{
	return read_memory(false) | read_tasks();
}

/* The most that was read from, or written to, any one disk. */
static uint64_t io_bytes(void)
{
	const char *text = text_of(COUNTER_IO);
	uint64_t most = 0, bytes;

	for (const char *at = text; (at = strstr(at, "bytes=")); at++)
		if (at > text && at[-1] != 'd' && text_number(at + strlen("bytes="), &bytes))
			most = MAX(most, bytes);
	return most;
}

uint64_t meter_cpu_us(void)
{
	return count(COUNTER_CPU + CGROUP_JAIL, "usage_usec");
}

void lap_start(struct lap *lap)
{
	*lap = (struct lap){ .started_ms = clock_ms() };
	for (size_t level = 0; level < COUNT(cpu_keys); level++)
		if (limit(cpu_keys[level]) != UNLIMITED)
			lap->throttled_us[level] = count(COUNTER_CPU + level, "throttled_usec");
	if (limit(KEY_IO) != UNLIMITED)
		lap->io_bytes = io_bytes();
}

void limits_log(limit_set hit)
{
	static struct rate logged[LIMIT_KEYS];

	for (enum key_id id = 0; id < LIMIT_KEYS; id++) {
		const char *name = id == HOST_MEMORY ? "host_memory"
				   : id == HOST_DISK ? "host_disk"
						     : keys[id].name;

		if (!(hit & LIMIT_BIT(id)))
			continue;
		denial_keep("limit", name, "reached");
		event_count("limit");
		if (rate_take(&logged[id], LOG_EVERY_US, LOG_EVERY_US, clock_us()))
			event_log("limit", json_pack("{ss}", "limit", name), NULL);
	}
}

/* Within a project, the kernel reports the quota as the filesystem's size. */
static bool is_full(int dir, uint64_t size, uint64_t slack)
{
	struct statvfs space;

	return dir >= 0 && fstatvfs(dir, &space) == 0 && space.f_blocks * space.f_frsize <= size &&
	       (space.f_bavail * space.f_frsize < slack || space.f_favail == 0);
}

limit_set meter_full(void)
{
	const uint64_t scratch = limit(KEY_SCRATCH) + MIB, disk = limit(KEY_DISK);
	limit_set full = 0;

	if (is_full(files[WARDEN_SCRATCH], scratch, MIN(scratch / 100, MIB)))
		full |= LIMIT_BIT(KEY_SCRATCH);
	/* A quota refuses a large folio whole, which leaves up to that much free. */
	if (is_full(files[WARDEN_WORKSPACE], disk, MIN(disk / 4, LARGEST_FOLIO)))
		full |= LIMIT_BIT(KEY_DISK);
	return full;
}

limit_set lap_finish(const struct lap *lap, bool failed)
{
	const uint64_t rate = limit(KEY_IO);
	limit_set hit = 0;
	struct lap now;

	lap_start(&now);
	for (size_t level = 0; level < COUNT(cpu_keys); level++)
		if ((now.throttled_us[level] - lap->throttled_us[level]) / 1000 >= NOTICEABLE_MS)
			hit |= LIMIT_BIT(cpu_keys[level]);

	/* The kernel does not count waiting for io.max, so go by how long the bytes had to take. */
	const uint64_t needed_ms = (now.io_bytes - lap->io_bytes) / (rate / 1000);
	if (needed_ms >= NOTICEABLE_MS && needed_ms >= (now.started_ms - lap->started_ms) / 2)
		hit |= LIMIT_BIT(KEY_IO);
	return hit | (failed ? meter_full() : 0);
}

static const char *consequence(enum key_id id)
{
	switch (id) {
	case KEY_MEMORY:
	case KEY_ACCOUNT_MEMORY:
	case KEY_OWNER_MEMORY:
	case KEY_TOTAL_MEMORY:
		return "a process was killed";
	case KEY_TASKS:
	case KEY_ACCOUNT_TASKS:
	case KEY_OWNER_TASKS:
	case KEY_TOTAL_TASKS:
		return "a process or thread could not be started";
	case KEY_SCRATCH:
		return "/tmp and the other temporary space are full";
	case KEY_DISK:
		return "the workspace is full";
	case KEY_MAX_TIME:
	case KEY_IDLE_TIMEOUT:
		return "the jail ends";
	default:
		return "the command was slowed";
	}
}

char *limit_notice(enum key_id id)
{
	if (id == HOST_DISK)
		return xstrdup("the host's disk is nearly full: the jail ends; log in again and "
			       "delete files");
	if (id == HOST_MEMORY)
		return xstrdup("the host ran out of memory: a process was killed");

	AUTO_FREE char *value = keys[id].type->format(limit(id));
	return xformat("limit reached: %s = %s: %s", keys[id].name, value, consequence(id));
}
