#include "libexec/root/owner/order.h"

#include <stdint.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"

/* Where an order names its agent. With BY_COMMAND, the command itself sees only her agents. */
enum place { BY_COMMAND, FIRST, SECOND };

/* All that root does for an owner. An option that ends in "=" has a value, and --as names an agent.
 */
static const struct operation {
	const char *name, *options;
	size_t most; /* operands */
	enum place place;
	unsigned flags;
} operations[] = {
	{ "add", " key= profile= ", 1, BY_COMMAND, READS_KEYS },
	{ "remove", " purge ", 1, FIRST, CHANGES },
	{ "key", " json key= ", 3, SECOND, CHANGES | READS_KEYS },
	{ "agents", " json ", 0, BY_COMMAND, 0 },
	{ "list", " json ", 0, BY_COMMAND, 0 },
	{ "log", " json jail= kind= since= until= follow ", 1, FIRST, STREAMS },
	{ "report", " json since= until= ", 1, FIRST, 0 },
	{ "why", " json as= ", 2, BY_COMMAND, 0 },
	{ "run", " as= jail= ", SIZE_MAX, BY_COMMAND, STREAMS },
	{ "kill", " all unused ", 1, BY_COMMAND, 0 },
	{ "freeze", " all ", 1, BY_COMMAND, 0 },
	{ "thaw", " all ", 1, BY_COMMAND, 0 },
	{ "restart", "", 1, FIRST, CHANGES },
	{ "snapshot", " json ", 1, FIRST, CHANGES },
	{ "history", " json ", 2, FIRST, 0 },
	{ "rollback", "", SIZE_MAX, FIRST, CHANGES },
	{ "requests", " json follow ", 0, BY_COMMAND, STREAMS },
	{ "approve", " for= ", 1, BY_COMMAND, 0 },
	{ "deny", " reason= ", 1, BY_COMMAND, 0 },
	{ "grant", " for= always reason= ", 2, FIRST, CHANGES },
	{ "revoke", "", 1, BY_COMMAND, 0 },
};

static int check_option(const struct operation *operation, const char *word, struct order *order,
			struct error *err)
{
	const size_t length = strcspn(word, "= ");
	AUTO_FREE char *entry = xformat(" %.*s%s ", (int)length, word, word[length] ? "=" : "");
	const char *agent = text_after(word, "as="), *keys = text_after(word, "key=");

	if (word[length] == ' ' || !strstr(operation->options, entry))
		return fail(err, "--%.*s is for admins", (int)MIN(length, 60), word);
	if (agent && order->agent)
		return fail(err, "--as is given twice");
	if (keys && operation->place == BY_COMMAND && !text_equal(keys, "-") &&
	    !text_equal(keys, "none"))
		return fail(err, "an owner's keys come on stdin");
	order->agent = agent ? agent : order->agent;
	order->purges = order->purges || text_equal(word, "purge");
	return 0;
}

int order_check(char *const *words, struct order *order, struct error *err)
{
	const struct operation *operation = operations;
	size_t count = 0;

	*order = (struct order){ .colour = words[0] && text_equal(words[0], "--colour") };
	order->words = words += order->colour;
	for (size_t i = 0; words[i]; i++)
		order->size += strlen(words[i]) + 1;
	if (order->size > ORDER_MAX)
		return fail(err, "the command is longer than %zu bytes", ORDER_MAX);
	if (!words[0])
		return fail(err, "the agentjail command starts this program, through sudo");
	while (!text_equal(operation->name, words[0]))
		if (++operation == operations + COUNT(operations))
			return fail(err, "%.60s needs root, also for an owner; run it with sudo",
				    words[0]);
	order->flags = operation->flags;

	for (words++; *words && text_after(*words, "--") && (*words)[2]; words++)
		if (check_option(operation, *words + 2, order, err) < 0)
			return -1;
	if (!*words || !text_equal(*words++, "--"))
		return fail(err, "the options must end with --");
	while (words[count])
		count++;
	if (count > operation->most)
		return fail(err, "too many arguments");
	if (operation->place != BY_COMMAND && count >= operation->place)
		order->agent = words[operation->place - 1];
	if (operation->place == SECOND && count && text_equal(words[0], "list"))
		order->flags &= ~(unsigned)CHANGES;
	return 0;
}
