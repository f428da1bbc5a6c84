/* The readers of patterns, of text that may hold a secret, and of PAM's and sshd's files. */
#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/pattern.h"
#include "lib/policy/cover.h"
#include "lib/store/account.h"
#include "lib/store/forced_commands.h"
#include "lib/store/pam_rules.h"
#include "tests/fuzz/support/fuzz.h"

/* A pattern, a line end, and a path. */
static void match(const char *input, size_t size)
{
	AUTO_FREE char *first = xstrndup(input, strcspn(input, "\n"));
	struct error err;
	AUTO_FREE char *pattern = path_normalise(first, &err);
	AUTO_FREE char *path =
		strlen(first) < size ? path_normalise(input + strlen(first) + 1, &err) : NULL;
	AUTO_STRINGS struct strings rules = { 0 }, moved = { 0 };

	if (!pattern || !path || !pattern_fits(pattern))
		return;
	strings_take(&rules, xformat("%c%s", RULE_HIDE, pattern));
	REQUIRE(pattern_covers(pattern, pattern));
	REQUIRE(!pattern_is_plain(pattern) ||
		pattern_covers(pattern, path) == path_within(path, pattern));
	pattern_move(pattern, path, "/alias", &moved);
	REQUIRE((moved.count > 0) == (pattern_progress(pattern, path) != 0));
	cover_is_copy(&rules, path);
}

static void mask(const char *input, size_t size)
{
	AUTO_FREE char *text = xcalloc(size, 1);

	if (!concealed()->count)
		conceal_secret("hunter22");
	memcpy(text, input, size);
	conceal_text(text, size);
	for (size_t i = 0; i < size; i++)
		REQUIRE(text[i] == input[i] || text[i] == '*');
	REQUIRE(!memmem(text, size, "hunter22", strlen("hunter22")));
}

static void read_pam(const char *input, size_t size)
{
	AUTO_PAM_RULES struct pam_rules rules = { 0 };

	pam_rules_parse(input, &rules);
	REQUIRE(rules.count <= size);
	for (size_t i = 0; i < rules.count; i++) {
		AUTO_FREE char *name = pam_rule_name(&rules.item[i]);

		REQUIRE(!strpbrk(name, "/\n") && !strpbrk(rules.item[i].arguments, "#\n"));
	}
}

static void read_sshd(const char *input, size_t size)
{
	const struct account account = { .name = "bot" };
	AUTO_STRINGS struct strings commands = { 0 };
	struct error err;

	/* That would read this machine's files. */
	if (strcasestr(input, "include"))
		return;
	plant(SSHD_CONFIG, input, size);
	forced_commands_read(account.name, &commands, &err);
	for (size_t i = 0; i < commands.count; i++)
		REQUIRE(strstr(input, commands.item[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct parser parsers[] = {
		{ 'p', match }, { 'm', mask }, { 'a', read_pam }, { 's', read_sshd }
	};

	return dispatch(parsers, COUNT(parsers), data, size);
}
