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
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "lib/sys/search.h"

/* sudo would report anyone else to the admin. */
static bool is_in_rule(void)
{
	const struct passwd *entry = getpwuid(getuid());
	AUTO_FREE char *name = xstrdup(entry ? entry->pw_name : "");
	AUTO_FREE char *text = file_read(AT_FDCWD, OWNERS_FILE);
	AUTO_ACCOUNT struct account person = { 0 };
	AUTO_STRINGS struct strings owners = { 0 };
	struct error ignored;

	if (!text || account_lookup(name, &person, &ignored) < 0)
		return false;
	text_split(text, "\n", &owners);
	for (size_t i = 0; i < owners.count; i++)
		if (owner_names(owners.item[i], name, &person.groups))
			return true;
	return false;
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

	if (!sudo || !is_in_rule())
		return fail(err,
			    "%s needs root; run it with sudo, or have an admin make you an owner",
			    arguments->command->name);
	if (source && put_on_stdin(source, err) < 0)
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
