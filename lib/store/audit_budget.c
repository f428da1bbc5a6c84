#include "lib/store/audit_budget.h"

#include <inttypes.h>
#include <sha2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/rate.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/lock.h"
#include "lib/sys/process.h"

#define US_PER_BYTE 1250 /* 66M a day */
#define BURST_US (8 * MIB * US_PER_BYTE)
#define SUMMARY_MS 60000

const struct budget_class budget_classes[BUDGET_CLASSES] = {
	{ "logins", " login logout jail_end tool snapshot ", " refusal snapshot_failed ", 1 },
	{ "commands", " command exit ", "", 1 },
	{ "connections", "", " connection broker_end proxy_end credential_failed ", 1 },
	{ "denials", "", " denial denials_dropped limit ", 1 },
	{ "grants", " request request_end grant grant_end ", "", 1 },
	{ "execs", "", " exec ", 4 },
	{ "watch", "", " sensitive privilege blocked watch_lost ", 1 },
	{ "alerts", "", " alert notify_failed ", 1 },
	{ "credentials", " credential ", "", 4 },
	{ "transfers", "", " transfer ", 1 },
};

static json_t *take_counts(struct budget *budget)
{
	json_t *counts = NULL;

	for (size_t i = 0; i < BUDGET_CLASSES; i++) {
		if (!budget->of[i].counted)
			continue;
		counts = counts ? counts : json_object();
		json_object_set_new(counts, budget_classes[i].name,
				    json_quantity(budget->of[i].counted));
		budget->of[i].counted = 0;
	}
	return counts;
}

int budget_open(const char *account)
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

struct budget budget_read(int fd)
{
	struct budget budget;

	if (pread(fd, &budget, sizeof(budget), 0) != sizeof(budget) ||
	    budget.version != BUDGET_VERSION)
		budget = (struct budget){ .version = BUDGET_VERSION };
	return budget;
}

static const struct budget_class *class_of(const char *event, bool *kept)
{
	AUTO_FREE char *word = xformat(" %s ", event);

	for (size_t i = 0; i < BUDGET_CLASSES; i++)
		if ((*kept = strstr(budget_classes[i].kept, word)) ||
		    strstr(budget_classes[i].counted, word))
			return &budget_classes[i];
	return NULL;
}

uint64_t budget_wait_ms(const char *account, const char *event)
{
	bool kept;
	const struct budget_class *class = class_of(event, &kept);
	AUTO_CLOSE int fd = budget_open(account);
	const struct budget budget = budget_read(fd);

	/* New destinations have a second burst of their own, before they are slowed. */
	return (rate_wait(&budget.of[class - budget_classes].rate, BURST_US * (kept ? 1 : 2),
			  clock_us()) +
		999) /
	       1000;
}

static bool is_new_destination(struct budget *budget, const json_t *event)
{
	AUTO_FREE char *text =
		xformat("%s %s %s %" PRIu64, json_get_text(event, "name"),
			json_get_text(event, "server_name"), json_get_text(event, "address"),
			json_get_quantity(event, "port"));
	uint8_t digest[SHA256_DIGEST_LENGTH];
	SHA2_CTX hash;

	SHA256Init(&hash);
	SHA256Update(&hash, (const uint8_t *)text, strlen(text));
	SHA256Final(digest, &hash);
	for (size_t i = 0; i < MIN(budget->destination_count, DESTINATIONS); i++)
		if (memcmp(budget->destinations[i], digest, sizeof(budget->destinations[i])) == 0)
			return false;
	memcpy(budget->destinations[budget->destination_count++ % DESTINATIONS], digest,
	       sizeof(budget->destinations[0]));
	return true;
}

bool budget_admit(const json_t *object, json_t **counts)
{
	const char *account = json_get_text(object, "account"),
		   *event = json_get_text(object, "event");
	const size_t size = json_dumpb(object, NULL, 0, JSON_COMPACT | JSON_ENSURE_ASCII);
	bool kept;
	const struct budget_class *class = class_of(event, &kept);
	AUTO_CLOSE int fd = class ? budget_open(account) : -1;
	struct error ignored;

	if (fd < 0 || file_lock_fd(fd, account, &ignored) < 0)
		return true;

	struct budget budget = budget_read(fd);
	const ptrdiff_t i = class - budget_classes;
	struct rate *rate = &budget.of[i].rate;
	const uint64_t now = clock_ms(), cost = size * US_PER_BYTE / class->weight;
	const bool connection = text_equal(event, "connection");

	if (connection && !rate_wait(rate, BURST_US / 2, now * 1000))
		budget.destination_count = 0;

	const bool admitted = rate_wait(rate, BURST_US - cost, now * 1000) == 0 || kept ||
			      (connection && is_new_destination(&budget, object));
	rate_charge(rate, admitted ? cost : 0, now * 1000);
	budget.of[i].total++;
	budget.of[i].counted += !admitted;
	if ((!budget.summed_ms || now - budget.summed_ms >= SUMMARY_MS ||
	     (admitted && text_equal(event, "jail_end"))) &&
	    (*counts = take_counts(&budget)))
		budget.summed_ms = now;
	/* Where nothing can be counted, nothing is left out. */
	return pwrite(fd, &budget, sizeof(budget), 0) != sizeof(budget) || admitted;
}
