/*
 * An owner's words, each ended by a NUL. If the owner program takes them, then the command's own
 * parser finds nothing in them but what the table allows, and the same agent.
 */
#include <stdlib.h>

#include "cli/common/command.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"
#include "libexec/root/owner/order.h"
#include "tests/fuzz/support/fuzz.h"

static struct order order;

static bool is_one_of(const char *name, const char *names)
{
	AUTO_FREE char *word = xformat(" %s ", name);

	return strstr(names, word);
}

static int examine(const struct arguments *arguments, struct error *err)
{
	const char *name = arguments->command->name, *const *option = arguments->option;
	const char *named =
		option[OPT_AS] ? option[OPT_AS]
		: is_one_of(name, " remove log report restart snapshot history rollback grant ")
			? arguments->operands[0]
		: text_equal(name, "key") && arguments->count > 1 ? arguments->operands[1]
								  : NULL;

	(void)err;
	REQUIRE(!is_one_of(name, " setup edit reload enable disable reset base learn metrics "
				 "doctor verify check show "));
	REQUIRE(!option[OPT_ADOPT] && !option[OPT_UNDO] && !option[OPT_STORAGE]);
	REQUIRE(!named == !order.agent && (!named || text_equal(named, order.agent)));
	REQUIRE(!option[OPT_PURGE] == !order.purges);
	REQUIRE(!text_equal(name, "add") || !option[OPT_KEY] || text_equal(option[OPT_KEY], "-") ||
		text_equal(option[OPT_KEY], "none"));
	return EXIT_YES;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_STRINGS struct strings words = { 0 }, argv = { 0 };
	struct error err;

	for (size_t at = 0; at < size; at += strlen(words.item[words.count - 1]) + 1)
		strings_take(&words, xstrndup((const char *)data + at, size - at));
	if (!words.count || order_check(words.item, &order, &err) < 0)
		return 0;
	strings_add(&argv, "agentjail");
	for (char *const *word = order.words; *word; word++)
		strings_add(&argv, *word);

	const struct command_spec command = { order.words[0],
					      "",
					      .options = UINT32_MAX,
					      .most = SIZE_MAX,
					      .takes_command = text_equal(order.words[0], "run"),
					      .run = examine };
	optind = 0;
	command_main(&(struct program){ (const struct command_spec *const[]){ &command, NULL },
					.unknown_hint = "" },
		     (int)argv.count, argv.item);
	return 0;
}
