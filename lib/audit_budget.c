#include "lib/audit_budget.h"

#include <sys/param.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/process.h"
#include "lib/quantity.h"
#include "lib/text.h"

#define BUDGET_VERSION 1
#define BURST (8 * MIB)
#define BYTES_PER_SECOND 800 /* 66M a day */
#define SUMMARY_MS 60000

/* A flood of one class takes nothing from another. What admins do has no budget. */
static const struct class
{
	const char *name;
	const char *events;
	unsigned weight;
} classes[] = {
	{ "logins", " login logout refusal jail_end tool snapshot snapshot_failed ", 1 },
	{ "commands", " command exit ", 1 },
	{ "connections", " connection broker_end ", 1 },
	{ "denials", " denial denials_dropped limit ", 1 },
	{ "grants", " request request_end grant grant_end ", 1 },
	{ "execs", " exec ", 4 },
	{ "watch", " sensitive privilege blocked watch_lost ", 1 },
	{ "alerts", " alert notify_failed ", 1 },
};

struct budget {
	uint64_t version;
	uint64_t summed_ms;
	struct {
		uint64_t spent; /* bytes, less what time has paid back */
		uint64_t paid_ms;
		uint64_t counted, total;
	} of[COUNT(classes)];
};

static json_t *take_counts(struct budget *budget)
{
	json_t *counts = NULL;

	for (size_t i = 0; i < COUNT(classes); i++) {
		if (!budget->of[i].counted)
			continue;
		counts = counts ? counts : json_object();
		json_object_set_new(counts, classes[i].name, json_quantity(budget->of[i].counted));
		budget->of[i].counted = 0;
	}
	return counts;
}

static int open_budget(const char *account)
{
	AUTO_FREE char *path = xformat("%s/%s", BUDGETS_DIR,
				       account[0] == '.' || strchr(account, '/') ? "-" : account);
	const int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
	struct error ignored;

	if (fd >= 0 || dir_ensure(RUN_DIR, 0700, &ignored) < 0 ||
	    dir_ensure(BUDGETS_DIR, 0700, &ignored) < 0)
		return fd;
	return open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
}

static struct budget read_budget(int fd)
{
	struct budget budget;

	if (pread(fd, &budget, sizeof(budget), 0) != sizeof(budget) ||
	    budget.version != BUDGET_VERSION)
		budget = (struct budget){ .version = BUDGET_VERSION };
	return budget;
}

json_t *budget_totals(const char *account)
{
	AUTO_CLOSE int fd = open_budget(account);
	const struct budget budget = read_budget(fd);
	json_t *totals = json_object();

	for (size_t i = 0; i < COUNT(classes); i++)
		json_object_set_new(totals, classes[i].name, json_quantity(budget.of[i].total));
	return totals;
}

bool budget_admit(const char *account, const char *event, size_t size, json_t **counts)
{
	AUTO_FREE char *word = xformat(" %s ", event);
	struct error ignored;
	size_t i = 0;

	while (i < COUNT(classes) && !strstr(classes[i].events, word))
		i++;

	AUTO_CLOSE int fd = i < COUNT(classes) ? open_budget(account) : -1;
	if (fd < 0 || file_lock_fd(fd, account, &ignored) < 0)
		return true;

	struct budget budget = read_budget(fd);
	const uint64_t now = clock_ms();
	const uint64_t seconds = (now - budget.of[i].paid_ms) / 1000;
	budget.of[i].spent -=
		MIN(budget.of[i].spent, seconds * BYTES_PER_SECOND * classes[i].weight);
	budget.of[i].paid_ms += seconds * 1000;

	const bool admitted = budget.of[i].spent + size <= BURST * classes[i].weight;
	budget.of[i].spent += admitted ? size : 0;
	budget.of[i].total++;
	budget.of[i].counted += !admitted;
	if ((!budget.summed_ms || now - budget.summed_ms >= SUMMARY_MS ||
	     (admitted && text_equal(event, "jail_end"))) &&
	    (*counts = take_counts(&budget)))
		budget.summed_ms = now;
	/* Where nothing can be counted, nothing is left out. */
	return pwrite(fd, &budget, sizeof(budget), 0) != sizeof(budget) || admitted;
}
