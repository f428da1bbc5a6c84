/* The readers of our own files, which a crash, a full disk or another release may have damaged. */
#include <string.h>

#include "cli/common/command.h"
#include "cli/host/ranges.h"
#include "cli/log/events.h"
#include "cli/project/trees.h"
#include "cli/report/digest.h"
#include "cli/report/screen.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/idmap.h"
#include "lib/base/text.h"
#include "lib/store/account.h"
#include "lib/store/audit_budget.h"
#include "lib/store/given.h"
#include "lib/store/learned.h"
#include "lib/store/registry.h"
#include "tests/fuzz/support/fuzz.h"

extern const struct command_spec log_command;

/* No record can give an account ids that are the host's. */
static void account(const char *input, size_t size)
{
	struct account_record record;
	struct error err;

	plant(ACCOUNTS_DIR "/bot", input, size);

	const int found = account_record_read("bot", &record, &err);
	REQUIRE(found != 0);
	REQUIRE(found < 0 || (record.base >= RANGE_FIRST && record.base <= RANGE_LAST));
}

static void ledger(const char *input, size_t size)
{
	struct ledger read;
	struct error err;

	plant(STATE_DIR "/ledger", input, size);
	if (ledger_read(&read, &err) == 0)
		REQUIRE(read.next_base >= RANGE_FIRST && read.next_base % RANGE_SIZE == 0);
}

static void jail(const char *input, size_t size)
{
	const struct jail_entry entry = { "0123456789ab", "bot", 0 };
	struct error err;

	plant(JAILS_DIR "/0123456789ab.bot", input, size);

	AUTO_JSON json_t *record = registry_read(&entry, &err);
	AUTO_FREE char *line = record ? json_line(record) : NULL;
	REQUIRE(!record || json_get_quantity(record, "version") == JAIL_RECORD_VERSION);
}

static void learned(const char *input, size_t size)
{
	AUTO_STRINGS struct strings grants = { 0 };
	struct error err;

	plant(LEARNED_DIR "/bot", input, size);
	if (learned_read("bot", &grants, &err) == 0)
		for (size_t i = 1; i < grants.count; i++)
			REQUIRE(strcmp(grants.item[i - 1], grants.item[i]) < 0);
}

/* Whatever the budget's file holds, a command is written. */
static void budget(const char *input, size_t size)
{
	AUTO_JSON json_t *counts = NULL;

	plant(BUDGETS_DIR "/bot", input, size);

	AUTO_CLOSE int file = budget_open("bot");
	const uint64_t before = budget_read(file).of[1].total;
	AUTO_JSON json_t *event = json_pack("{ss ss}", "account", "bot", "event", "command");
	REQUIRE(budget_admit(event, &counts));
	REQUIRE(text_equal(budget_classes[1].name, "commands") &&
		budget_read(file).of[1].total == before + 1);
}

static bool add_to_digest(json_t *event, void *digest)
{
	digest_add(digest, event);
	return true;
}

static int print_report(const struct arguments *arguments, struct error *err)
{
	struct digest digest;

	(void)arguments;
	digest_start(&digest);
	events_read(&(struct reading){ add_to_digest, .context = &digest }, err);

	AUTO_JSON json_t *report = digest_finish(&digest);
	screen_print(report);
	return 0;
}

/* Whatever is in the log, `log` and `report` print nothing that could control a terminal. */
static void run_log(struct arguments arguments)
{
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *printed = NULL;
	FILE *const real = stdout;
	struct error err;
	size_t length;

	arguments.command = &log_command;
	REQUIRE((stdout = open_memstream(&printed, &length)));
	(arguments.option[OPT_ALL] ? print_report : log_command.run)(&arguments, &err);
	REQUIRE(fclose(stdout) == 0 && strlen(printed) == length);
	stdout = real;
	text_split(printed, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++)
		REQUIRE(text_is_printable(lines.item[i]));
}

static void audit_log(const char *input, size_t size)
{
	plant(AUDIT_FILE, input, size);
	run_log((struct arguments){ 0 });
	run_log((struct arguments){ .option[OPT_JSON] = "" });
	run_log((struct arguments){ .option[OPT_ALL] = "" });
}

static void differences(const char *input, size_t size)
{
	AUTO_DIFFERENCES struct differences all = { 0 };

	all.text = (struct bytes){ memcpy(xcalloc(size + 1, 1), input, size), size };
	if (differences_parse(&all) < 0)
		return;
	for (size_t i = 0; i < all.count; i++)
		REQUIRE(all.item[i].path + strlen(all.item[i].path) <= all.text.data + size &&
			!strchr(all.item[i].id, ' '));
}

static void given(const char *input, size_t size)
{
	AUTO_JSON json_t *entries = NULL;
	struct error err;

	plant(GIVEN_DIR "/bot", input, size);
	entries = given_read("bot", &err);
	REQUIRE(!entries || json_is_array(entries));
}

/* This one's complaints are not news. */
int __wrap_usage_error(const struct command_spec *command, const char *problem)
{
	REQUIRE(command == &log_command && problem[0]);
	return EXIT_USAGE;
}

static void log_filter(const char *text, size_t size)
{
	static const char line[] = "{\"time\":\"2026-03-02T09:15:00.000Z\",\"event\":\"exit\"}\n";

	(void)size;
	plant(AUDIT_FILE, line, strlen(line));
	run_log((struct arguments){ .option[OPT_SINCE] = text });
	run_log((struct arguments){ .option[OPT_KIND] = text });
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct parser parsers[] = {
		{ 'a', account },    { 'd', ledger }, { 'j', jail },
		{ 'g', learned },    { 'b', budget }, { 'l', audit_log },
		{ 'f', log_filter }, { 'v', given },  { 't', differences },
	};

	return dispatch(parsers, COUNT(parsers), data, size);
}
