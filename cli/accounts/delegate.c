#include "cli/accounts/delegate.h"

#include <fcntl.h>
#include <pwd.h>

#include "cli/accounts/keys.h"
#include "cli/common/colour.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/policy/owners.h"
#include "lib/store/account.h"
#include "lib/store/config_files.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "lib/sys/search.h"

static bool is_among(const struct strings *owners, const char *name, const struct strings *groups)
{
	for (size_t i = 0; i < owners->count; i++)
		if (owner_names(owners->item[i], name, groups))
			return true;
	return false;
}

/* sudo goes by these, and they are as old as her login. */
static void find_present_groups(const struct account *person, struct strings *groups)
{
	for (size_t i = 0; i < person->groups.count; i++)
		if (person->gids[i] == person->gid || group_member(person->gids[i]))
			strings_add(groups, person->groups.item[i]);
}

/* For someone whom the sudo rule does not name. Always fails. */
static int advise(const char *command, const char *name, const struct strings *groups,
		  struct error *err)
{
	AUTO_CONFIG struct config config = { 0 };
	AUTO_STRINGS struct strings owners = { 0 };

	if (config_load(&config, err) == 0)
		owners_list(&config, &owners);
	if (is_among(&owners, name, groups))
		return fail(
			err,
			"%s needs root until an admin has installed sudo and run: agentjail reload",
			command);
	for (size_t i = 0; i < config.count; i++)
		if (config.sections[i].origin.kind == SECTION_OWNERS)
			return fail(err,
				    "%s needs root; run it with sudo. To run agents of your own, "
				    "have an admin add you to the group %s",
				    command, config.sections[i].name);
	return fail(err,
		    "%s needs root; run it with sudo. To run agents of your own, have an admin "
		    "make you an owner",
		    command);
}

/* sudo would report anyone else to the admin. */
static int check_in_rule(const char *command, bool has_sudo, struct error *err)
{
	const struct passwd *entry = getpwuid(getuid());
	AUTO_FREE char *name = xstrdup(entry ? entry->pw_name : "");
	AUTO_FREE char *text = file_read(AT_FDCWD, OWNERS_FILE);
	AUTO_ACCOUNT struct account person = { 0 };
	AUTO_STRINGS struct strings owners = { 0 }, present = { 0 };

	text_split(text && has_sudo ? text : "", "\n", &owners);
	if (account_lookup(name, &person, err) < 0 || !is_among(&owners, name, &person.groups))
		return advise(command, name, &person.groups, err);
	find_present_groups(&person, &present);
	return is_among(&owners, name, &present)
		       ? 0
		       : fail(err, "you have become an owner since you logged in; log in again");
}

/* The option or operand that names keys, or NULL. */
static const char *find_keys(const struct arguments *arguments)
{
	const bool of_key = text_equal(arguments->command->name, "key");
	const char *source = of_key && arguments->count > 2 ? arguments->operands[2]
							    : arguments->option[OPT_KEY];

	if (source && of_key && text_equal(arguments->operands[0], "remove"))
		return keys_are_in(source) ? source : NULL;
	return source && !text_equal(source, "none") ? source : NULL;
}

static int put_on_stdin(const char *source, struct error *err)
{
	AUTO_FREE char *text = keys_read_source(source, err);
	AUTO_CLOSE int file = text ? memfile_make(text, strlen(text)) : -1;

	if (file < 0 || lseek(file, 0, SEEK_SET) < 0 || dup2(file, STDIN_FILENO) < 0)
		return text ? fail_errno(err, "pass the keys on") : -1;
	return 0;
}

int delegate_to_owner_program(const struct arguments *arguments, struct error *err)
{
	AUTO_FREE char *sudo = path_search("sudo", SYSTEM_PATH);
	AUTO_STRINGS struct strings argv = { 0 };
	const char *source = find_keys(arguments);

	if (check_in_rule(arguments->command->name, sudo, err) < 0 ||
	    (source && put_on_stdin(source, err) < 0))
		return -1;
	text_split("sudo -n --", " ", &argv);
	strings_add(&argv, OWNER_PATH);
	if (colour_is_wanted())
		strings_add(&argv, "--colour");
	strings_add(&argv, arguments->command->name);
	for (enum option_id id = 0; id < OPT_COUNT; id++) {
		const char *value = arguments->option[id];

		if (value)
			strings_take(&argv, xformat("--%s%s%s", option_name(id),
						    option_has_value(id) ? "=" : "",
						    value == source ? "-" : value));
	}
	strings_add(&argv, "--");
	for (size_t i = 0; i < arguments->count; i++)
		strings_add(&argv, arguments->operands[i] == source ? "-" : arguments->operands[i]);
	execv(sudo, argv.item);
	return fail_errno(err, "run %s", sudo);
}
