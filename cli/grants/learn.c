#include "cli/common/command.h"
#include "cli/config/review_strict.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/letters.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/store/account.h"
#include "lib/store/account_policy.h"
#include "lib/store/learned.h"
#include "lib/sys/file.h"
#include "lib/sys/installed.h"
#include "lib/sys/json_output.h"
#include "lib/sys/presence.h"

/* Leaves out what the policy now allows or rules out, and paths that the host lacks. */
static bool is_wanted(const struct access *access, const struct grant *grant, const json_t *paths)
{
	const json_t *path;
	size_t index;

	if (access_has(access, grant) || access_veto(access, grant))
		return false;
	json_array_foreach(paths, index, path)
		if (grant->kind == GRANT_READ &&
		    path_within(json_string_value(path), grant->subject))
			return false;
	return grant->kind != GRANT_READ ||
	       (file_exists(grant->subject) && !known_secret(grant->subject));
}

static json_t *gather(const struct access *access, const struct strings *seen)
{
	json_t *wanted = json_pack("{s[] s[] s[]}", keys[KEY_ALLOW].name,
				   keys[KEY_ALLOW_SYSCALLS].name, keys[KEY_READ].name);
	struct error ignored;

	/* Backwards, so that a path is seen before its parent directories, which are left out. */
	for (size_t i = seen->count; i--;) {
		AUTO_GRANT struct grant grant = { 0 };

		if (grant_parse(seen->item[i], &grant, &ignored) == 0 &&
		    is_wanted(access, &grant, json_object_get(wanted, keys[KEY_READ].name)))
			json_array_insert_new(json_object_get(wanted, keys[grant.limit].name), 0,
					      json_string(grant.subject));
	}
	return wanted;
}

static char *unused_name(const struct config *config, const char *account)
{
	for (unsigned number = 1;; number++) {
		AUTO_FREE char *written =
			xformat(number == 1 ? "%s-learned" : "%s-learned-%u", account, number);
		char *name = text_lower(written);
		size_t count;

		if (!config_find(config, SECTION_PROFILE, name, &count))
			return name;
		free(name);
	}
}

static void print_lines(const json_t *wanted, enum key_id id, const char *start)
{
	const json_t *item;
	size_t index;

	json_array_foreach(json_object_get(wanted, keys[id].name), index, item) {
		AUTO_FREE char *text = value_format(
			&(struct value){ &keys[id], .text = (char *)json_string_value(item) });

		printf("%s%s = %s\n", start, keys[id].name, text);
	}
}

static void print_profile(const char *account, const char *name, const struct policy *policy,
			  const json_t *wanted)
{
	printf("# The agent chose all of this, so read it first. To use it, give [account %s]\n"
	       "# the line \"profile = %s\", and take \"mode = learn\" away.\n[profile %s]\n",
	       account, name, name);
	if (policy_sets(policy, KEY_PROFILE))
		printf("inherit = %s\n", policy_value(policy, KEY_PROFILE)->text);
	printf("mode = enforce\n");
	print_lines(wanted, KEY_ALLOW, "");
	print_lines(wanted, KEY_ALLOW_SYSCALLS, "");
	if (json_array_size(json_object_get(wanted, keys[KEY_READ].name)))
		printf("# The host has these, which were looked for and not shown:\n");
	print_lines(wanted, KEY_READ, "# ");
}

static int learn(const struct arguments *arguments, struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_ACCESS struct access access = { 0 };
	AUTO_STRINGS struct strings seen = { 0 };

	if (account_load_policy(arguments->operands[0], &account, &config, &policy, err) < 0)
		return -1;
	if (arguments->option[OPT_PURGE])
		return learned_forget(account.name, err);
	if (access_open(&access, &policy, account.name, installed_read, err) < 0 ||
	    learned_read(account.name, &seen, err) < 0)
		return -1;
	if (seen.count == 0)
		return fail(err, "nothing has been learned of %s; let it work under mode = learn",
			    account.name);

	AUTO_JSON json_t *wanted = gather(&access, &seen);
	AUTO_FREE char *name = unused_name(&config, account.name);
	if (arguments->option[OPT_JSON])
		json_print(json_incref(wanted));
	else
		print_profile(account.name, name, &policy, wanted);
	return EXIT_YES;
}

const struct command_spec learn_command = {
	.name = "learn",
	.synopsis = "[--json] [--purge] NAME",
	.summary = "Print the profile that covers what an agent did under mode = learn",
	.help = "Prints a profile that adds to the agent's present policy just the hosts and "
		"system\n"
		"calls that were let through. A connection counts once it has ended.\n\n"
		"  --purge  Forget what has been seen.\n",
	.options = TAKES(OPT_JSON) | TAKES(OPT_PURGE),
	.least = 1,
	.most = 1,
	.needs_root = true,
	.logged = true,
	.run = learn,
};
