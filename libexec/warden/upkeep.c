#include "libexec/warden/upkeep.h"

#include <sys/epoll.h>

#include "lib/base/quantity.h"
#include "lib/sys/loop.h"
#include "lib/sys/process.h"
#include "libexec/warden/grants.h"
#include "libexec/warden/meter.h"
#include "libexec/warden/monitor.h"

#define BUSY_LOOK_MS 2000
#define IDLE_LOOK_MS 30000
/* A server that only waits uses less than this between two looks. */
#define WORK_US 20000
#define QUIET_MS 10000
#define SNAPSHOT_LEAST_MS 60000
#define SNAPSHOT_MOST_MS 3600000
#define FOLLOW_REST_MS 100
#define REVIEW_MS 10000

static int changes = -1;
static struct wakeup *readable, *timer;
static bool host_changed, commanded, unstored, resting, occupied;
static uint64_t cpu_us, looked_us, worked_ms, stored_ms, unstored_ms, reviewed_ms;

static void ask(uint64_t upkeep)
{
	struct error ignored;

	monitor_ask(OP_UPKEEP, &upkeep, sizeof(upkeep), NULL, &ignored);
}

static bool has_host_changed(void)
{
	struct epoll_event events[2];

	return host_changed = epoll_wait(changes, events, 2, 0) > 0 || host_changed;
}

/* A host that changes all the time gets a fifth of the monitor's. */
static void follow(void)
{
	const uint64_t start = clock_ms();

	has_host_changed();
	host_changed = false;
	ask(UPKEEP_REFIT);
	loop_delay(readable, FOLLOW_REST_MS + 4 * (clock_ms() - start));
}

/* Without shares nothing can go astray, so a thousand idle jails need not all follow at once. */
static void on_change(void *unused)
{
	const struct setting *settings = grants_access()->policy->settings;

	(void)unused;
	if (has_host_changed() && (settings[KEY_READ].count || settings[KEY_WRITE].count))
		follow();
}

static void store_if_quiet(uint64_t now)
{
	if (!unstored || (stored_ms && now - stored_ms < SNAPSHOT_LEAST_MS) ||
	    (now - worked_ms < QUIET_MS && now - unstored_ms < SNAPSHOT_MOST_MS))
		return;
	unstored = false;
	stored_ms = now;
	ask(UPKEEP_SNAPSHOT);
}

static bool has_owner(void)
{
	return policy_name(grants_access()->policy, KEY_OWNER);
}

/* A connection can forward ports without any process, and must end when the owner goes. */
static uint64_t rest_ms(void)
{
	return occupied || has_owner() ? IDLE_LOOK_MS : UNLIMITED;
}

static void review_owner(uint64_t now)
{
	if (now - reviewed_ms < REVIEW_MS || !has_owner())
		return;
	reviewed_ms = now;
	ask(UPKEEP_REVIEW);
}

/* A jail that has worked has looked up names, which its overlays must forget again. */
static void look(void *unused)
{
	const uint64_t now = clock_ms(), used = meter_cpu_us();
	const bool worked = commanded || used - cpu_us >= WORK_US;

	(void)unused;
	if (worked) {
		follow();
		worked_ms = now;
		unstored_ms = unstored ? unstored_ms : now;
		unstored = grants_access()->policy->settings[KEY_STATE].count;
		cpu_us = used;
	}
	if (worked || used != looked_us)
		review_owner(now);
	looked_us = used;
	commanded = false;
	store_if_quiet(now);
	resting = !worked && !unstored;
	loop_delay(timer, resting ? rest_ms() : BUSY_LOOK_MS);
}

void upkeep_before_command(void)
{
	if (changes < 0)
		return;
	if (has_host_changed())
		follow();
	if (resting)
		loop_delay(timer, BUSY_LOOK_MS);
	resting = false;
	commanded = occupied = true;
}

void upkeep_note_empty(void)
{
	occupied = false;
}

void upkeep_follow(void)
{
	if (changes >= 0 && !loop_is_delayed(timer))
		loop_delay(timer, rest_ms());
}

void upkeep_start(int host_changes)
{
	changes = host_changes;
	if (changes < 0)
		return;
	readable = loop_watch(changes, 0, on_change, NULL);
	timer = loop_timer(look, NULL);
	resting = true;
	upkeep_follow();
}
