#include "libexec/warden/meter.h"

#include <sys/param.h>
#include <sys/statvfs.h>

#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/process.h"
#include "lib/sys/quota.h"

#define NOTICEABLE_MS 1000

static const enum key_id memory_keys[] = { KEY_MEMORY, KEY_ACCOUNT_MEMORY, KEY_TOTAL_MEMORY };
static const enum key_id task_keys[] = { KEY_TASKS, KEY_ACCOUNT_TASKS, KEY_TOTAL_TASKS };
static const enum key_id cpu_keys[] = { KEY_CPU, KEY_ACCOUNT_CPU };

/* 0 where the host has no such counter. */
static uint64_t count(const struct jail *jail, size_t level, const char *file, const char *name)
{
	uint64_t value = 0;

	file_number(jail->cgroups[level], file, name, &value);
	return value;
}

static bool rose(uint64_t *last, uint64_t now)
{
	const bool higher = now > *last;

	*last = now;
	return higher;
}

/* A kill is counted where the victim is, and the shortage where the limit is. */
static limit_set read_memory(const struct jail *jail, struct meter *meter, bool first)
{
	limit_set hit = 0;

	if (!rose(&meter->oom_kills, count(jail, CGROUP_JAIL, "memory.events", "oom_kill")) &&
	    !first)
		return 0;
	for (size_t level = 0; level < CGROUP_LEVELS; level++)
		if (rose(&meter->ooms[level], count(jail, level, "memory.events.local", "oom")) &&
		    !hit)
			hit = LIMIT_BIT(memory_keys[level]);
	return hit ? hit : LIMIT_BIT(HOST_MEMORY);
}

/* Before Linux 6.11 a refused fork is counted where it was tried, whichever limit refused it. */
static limit_set guess_task_limit(const struct jail *jail)
{
	for (size_t level = 0; level < CGROUP_LEVELS; level++)
		if (count(jail, level, "pids.peak", NULL) >= jail_setting(jail, task_keys[level]) &&
		    (level > 0 || count(jail, level, "pids.max", NULL)))
			return LIMIT_BIT(task_keys[level]);
	return LIMIT_BIT(KEY_TASKS);
}

static limit_set read_tasks(const struct jail *jail, struct meter *meter)
{
	limit_set hit = 0;

	if (faccessat(jail->cgroups[CGROUP_JAIL], "pids.events.local", F_OK, 0) < 0)
		return rose(&meter->refused_forks[0],
			    count(jail, CGROUP_JAIL, "pids.events", "max"))
			       ? guess_task_limit(jail)
			       : 0;
	for (size_t level = 0; level < CGROUP_LEVELS; level++)
		if (jail_setting(jail, task_keys[level]) != UNLIMITED &&
		    rose(&meter->refused_forks[level],
			 count(jail, level, "pids.events.local", "max")))
			hit |= LIMIT_BIT(task_keys[level]);
	return hit;
}

void meter_start(const struct jail *jail, struct meter *meter)
{
	read_memory(jail, meter, true);
	read_tasks(jail, meter);
}

limit_set meter_read(const struct jail *jail, struct meter *meter)
{
	return read_memory(jail, meter, false) | read_tasks(jail, meter);
}

/* The most that was read from, or written to, any one disk. */
static uint64_t io_bytes(const struct jail *jail)
{
	AUTO_FREE char *text = file_read(jail->cgroups[CGROUP_JAIL], "io.stat");
	uint64_t most = 0, bytes;

	for (const char *at = text; at && (at = strstr(at, "bytes=")); at++)
		if (at > text && at[-1] != 'd' && text_number(at + strlen("bytes="), &bytes))
			most = MAX(most, bytes);
	return most;
}

void lap_start(const struct jail *jail, struct lap *lap)
{
	*lap = (struct lap){ .started_ms = clock_ms() };
	for (size_t level = 0; level < COUNT(cpu_keys); level++)
		if (jail_setting(jail, cpu_keys[level]) != UNLIMITED)
			lap->throttled_us[level] = count(jail, level, "cpu.stat", "throttled_usec");
	if (jail_setting(jail, KEY_IO) != UNLIMITED)
		lap->io_bytes = io_bytes(jail);
}

/* Within a project, the kernel reports the quota as the filesystem's size. */
static bool is_full(int dir, uint64_t size)
{
	struct statvfs space;

	return dir >= 0 && fstatvfs(dir, &space) == 0 && space.f_blocks * space.f_frsize <= size &&
	       (space.f_bavail * space.f_frsize < MIN(size / 100, MIB) || space.f_favail == 0);
}

limit_set lap_finish(const struct jail *jail, const struct lap *lap, bool failed)
{
	const uint64_t rate = jail_setting(jail, KEY_IO);
	limit_set hit = 0;
	struct lap now;

	lap_start(jail, &now);
	for (size_t level = 0; level < COUNT(cpu_keys); level++)
		if ((now.throttled_us[level] - lap->throttled_us[level]) / 1000 >= NOTICEABLE_MS)
			hit |= LIMIT_BIT(cpu_keys[level]);

	/* The kernel does not count waiting for io.max, so go by how long the bytes had to take. */
	const uint64_t needed_ms = (now.io_bytes - lap->io_bytes) / (rate / 1000);
	if (needed_ms >= NOTICEABLE_MS && needed_ms >= (now.started_ms - lap->started_ms) / 2)
		hit |= LIMIT_BIT(KEY_IO);
	if (failed && is_full(jail->scratch, jail_setting(jail, KEY_SCRATCH) + MIB))
		hit |= LIMIT_BIT(KEY_SCRATCH);
	if (failed && is_full(jail->workspace, jail_setting(jail, KEY_DISK)) &&
	    quota_available(jail->workspace) > 0)
		hit |= LIMIT_BIT(KEY_DISK);
	return hit;
}

static const char *consequence(enum key_id id)
{
	switch (id) {
	case KEY_MEMORY:
	case KEY_ACCOUNT_MEMORY:
	case KEY_TOTAL_MEMORY:
		return "a process was killed";
	case KEY_TASKS:
	case KEY_ACCOUNT_TASKS:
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

char *limit_notice(const struct jail *jail, enum key_id id)
{
	if (id == HOST_DISK)
		return xstrdup("the host's disk is nearly full: the jail ends; log in again and "
			       "delete files");
	if (id == HOST_MEMORY)
		return xstrdup("the host ran out of memory: a process was killed");

	AUTO_FREE char *value = keys[id].type->format(jail_setting(jail, id));
	return xformat("limit reached: %s = %s: %s", keys[id].name, value, consequence(id));
}
