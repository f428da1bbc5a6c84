/*
 * The owner program. sudo starts it as root for those whom the configuration names as owners. It
 * checks their order against one table, and runs the command for them, which then sees only their
 * own agents.
 */
#include <pwd.h>
#include <unistd.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/store/audit.h"
#include "lib/store/config_files.h"
#include "lib/store/owner.h"
#include "lib/store/pace.h"
#include "lib/store/stopped.h"
#include "libexec/root/owner/detach.h"
#include "libexec/root/owner/order.h"

/* An order costs a second for each kilobyte that it may add to the log. */
#define BURST_SECONDS 3600
#define LOGGED_WORDS 16
#define LOGGED_BYTES 200

static int identify(struct account *person, struct error *err)
{
	const char *digits = getenv("SUDO_UID");
	uint64_t uid = 0;

	if (geteuid() != 0 || !digits || !text_number(digits, &uid) || !uid || uid >= UINT32_MAX)
		return fail(err, "the agentjail command starts this program, through sudo");

	const struct passwd *entry = getpwuid((uid_t)uid);
	AUTO_FREE char *name = xstrdup(entry ? entry->pw_name : "");
	if (owner_lookup(name, person, err) < 0)
		return -1;
	return person->uid == uid ? 0 : fail(err, "the name %s has two uids", name);
}

/* The answer is the same for another's agent as for none. */
static int authorise(const struct account *person, const struct order *order, struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_REGISTRY struct registry jails = REGISTRY_INIT;
	struct account_record record;

	if (!order->agent)
		return 0;
	if (config_load(&config, err) < 0)
		return -1;
	if (!owner_has(&config, person, order->agent))
		return fail(err, "you have no agent %.60s; \"agentjail agents\" lists yours",
			    order->agent);
	if (order->purges && (account_record_read(order->agent, &record, err) <= 0 ||
			      record.added_by != person->uid))
		return fail(err,
			    "you did not add %s, so only an admin can delete its data; leave out "
			    "--purge",
			    order->agent);
	if (!(order->flags & CHANGES))
		return 0;
	return registry_list(order->agent, &jails, err) < 0
		       ? -1
		       : stopped_check_for_owner(order->agent, &jails, err);
}

static int keep_pace(const struct account *person, const struct order *order, struct error *err)
{
	const uint32_t cost = (uint32_t)(MIN(order->size, ORDER_MAX) / 1024 + 1);
	int64_t wait;

	while ((wait = pace_take(person->uid, "orders", cost, BURST_SECONDS, err)) > 0)
		sleep((unsigned)wait);
	return (int)wait;
}

static void log_refusal(const struct account *person, char *const *words, const char *problem)
{
	json_t *logged = json_array();

	for (size_t i = 0; words[i] && i < LOGGED_WORDS; i++) {
		AUTO_FREE char *start = xstrndup(words[i], strnlen(words[i], LOGGED_BYTES));

		json_array_append_new(logged, json_text(start));
	}
	audit("admin", "", NULL,
	      conceal_fields(json_pack("{so sb so so}", "admin", json_text(person->name), "owner",
				       true, "words", logged, "error", json_text(problem))),
	      NULL);
}

static bool asks_for_stdin(char *const *words)
{
	for (; *words; words++)
		if (text_equal(*words, "-") || text_equal(*words, "--key=-"))
			return true;
	return false;
}

static int run(const struct account *person, const struct order *order, int input,
	       struct error *err)
{
	const char *terminal = getenv("TERM");
	AUTO_STRINGS struct strings argv = { 0 }, environment = { 0 };

	strings_add(&argv, "agentjail");
	for (char *const *word = order->words; *word; word++)
		strings_add(&argv, *word);
	strings_take(&environment, xformat(OWNER_VARIABLE "=%s", person->name));
	strings_add(&environment, "PATH=" SYSTEM_PATH);
	strings_add(&environment, order->colour ? "CLICOLOR_FORCE=1" : "NO_COLOR=1");
	if (terminal)
		strings_take(&environment, xformat("TERM=%.60s", terminal));
	if (!(order->flags & STREAMS))
		return detach_run(argv.item, environment.item, input, err);
	execve(CLI_PATH, argv.item, environment.item);
	return fail_errno(err, "run %s", CLI_PATH);
}

static int serve(char *const *words, struct error *err)
{
	AUTO_ACCOUNT struct account person = { 0 };
	struct order order;
	struct error refusal;

	if (identify(&person, err) < 0 || detach_process(err) < 0)
		return -1;

	const bool valid = order_check(words, &order, &refusal) == 0;
	/* All waiting comes first, since an agent can change hands meanwhile. */
	AUTO_CLOSE int input =
		detach_input(valid && order.flags & READS_KEYS && asks_for_stdin(order.words), err);
	if (input < 0 || keep_pace(&person, &order, err) < 0)
		return -1;
	if (valid && authorise(&person, &order, &refusal) == 0)
		return run(&person, &order, input, err);
	log_refusal(&person, order.words, refusal.text);
	return fail(err, "%s", refusal.text);
}

int main(int argc, char **argv)
{
	struct error err;
	const int status = serve(argv + (argc > 0), &err);

	if (status < 0)
		report("%s", err.text);
	return status < 0 ? 1 : status;
}
