#include <limits.h>

#include "cli/common/answers.h"
#include "cli/inside/jail.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/text.h"

/* Follows the links that the jail can see, and takes the part that is missing as written. */
static char *resolve(const char *text)
{
	AUTO_FREE char *here = text[0] == '/' ? NULL : getcwd(NULL, 0);
	AUTO_FREE char *whole = xformat("%s/%s", here ? here : "", text);
	AUTO_FREE char *start = xstrdup(whole);
	AUTO_FREE char *real = NULL;

	while (!(real = realpath(start, NULL)) && path_up(start))
		continue;
	return xformat("%s%s%s", real ? real : "", whole[strlen(start)] ? "/" : "",
		       whole + strlen(start));
}

/* Ask the policy first. A file's mode can still refuse, and the jail's own files need no share. */
static void ask_kernel(json_t *answer, const char *path, bool writing)
{
	AUTO_FREE char *place = xstrdup(path);
	const bool allowed = json_is_true(json_object_get(answer, "allowed"));
	int result;

	while ((result = access(place, writing ? W_OK : R_OK)) < 0 && errno == ENOENT && writing &&
	       path_up(place))
		continue;
	if (allowed && result < 0 && (errno == EACCES || errno == EROFS || errno == EPERM))
		json_object_update_new(
			answer, json_pack("{sb so}", "allowed", false, "explanation",
					  json_sprintf("%s, but its owner and mode, or a "
						       "directory's, keep you out",
						       json_get_text(answer, "explanation"))));
	/* What the host has just put at a hidden name has no mask yet, but cannot be opened. */
	AUTO_CLOSE int file = !allowed && !writing && result == 0
				      ? open(place, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
				      : -1;
	if (!allowed && !writing && result == 0 && (file >= 0 || errno != EPERM)) {
		const json_t *help = json_object_get(answer, "setting");

		json_object_update_new(
			answer, json_pack("{sb ss}", "allowed", true, "explanation",
					  help ? "the jail has one of its own, and not the host's"
					       : "the jail has one of its own"));
	}
}

static int ask(const struct arguments *arguments, struct error *err)
{
	AUTO_FREE char *asked = why_question(arguments);

	if (!asked)
		return EXIT_USAGE;

	const bool writing = text_after(asked, "write:");
	AUTO_FREE char *path =
		writing || text_after(asked, "read:") ? resolve(arguments->operands[1]) : NULL;
	AUTO_FREE char *question = path ? why_path_question(arguments, path) : xstrdup(asked);
	AUTO_JSON json_t *answer = jail_ask(VERB_WHY, question, err);
	if (!answer)
		return errno ? -1 : usage_error(arguments->command, err->text);
	if (path) {
		AUTO_FREE char *normal = path_normalise(path, err);

		ask_kernel(answer, normal ? normal : path, writing);
	}
	return why_print_answer(arguments, answer);
}

static int why(const struct arguments *arguments, struct error *err)
{
	if (arguments->count)
		return ask(arguments, err);

	AUTO_JSON json_t *answer = jail_ask(VERB_DENIALS, NULL, err);
	return answer ? why_print_denials(arguments, json_object_get(answer, "denials")) : -1;
}

const struct command_spec why_command = {
	.name = "why",
	.synopsis = WHY_SYNOPSIS,
	.summary = "Explain what was denied, or whether something is allowed",
	.help = "Lists the recent denials, each with the request or the setting that would allow "
		"it.\n"
		"Given a question, it tries nothing, and exits 0 for allowed and 1 for denied.\n",
	.options = TAKES(OPT_JSON),
	.most = 2,
	.run = why,
};
