/* Whom a mistake, or a group that cannot be found, refuses. */
#include "lib/store/groups.h"
#include "tests/unit/policy_text.h"

/* Those of bot (in the group ci), eve and the tool t whose policy does not resolve. */
static void assert_refuses(const char *text, const char *expected)
{
	const struct strings ci = { (char *[]){ "ci", NULL }, 1 }, none = { 0 };
	AUTO_FREE char *whole = xformat("[tool t]\nexec = /t\n[defaults]\ntools = t\n\f%s", text);
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy bot = { 0 }, eve = { 0 }, tool = { 0 };
	struct error err;

	if (load_sound_parts(&config, whole, &err) < 0) {
		assert_string_equal("all", expected);
		return;
	}

	char *refused = xstrdup("");
	if (sections_check(config.sections, config.count, &err) == 0)
		assert_string_equal(text, "a text with a mistake");
	if (policy_resolve(&config, "bot", &ci, &bot, &err) < 0)
		xappend(&refused, "bot");
	if (policy_resolve(&config, "eve", &none, &eve, &err) < 0)
		xappend(&refused, "eve");
	if (policy_resolve_tool(&config, &eve, "t", &tool, &err) < 0)
		xappend(&refused, "t");
	assert_made(refused, expected);
}

TEST(a_mistake_refuses_those_to_whom_its_section_applies)
{
	static const char *const mistakes[] = {
		"memroy = 2G",	   "memory = 2",       "memory 2G",	  "read = \"/a",
		"hide = /caf\xe9", "total_tasks = x",  "profile = no",	  "inherit = no",
		"tools = no",	   "read = \"/a /b\"", "allow = [::1]:x", "tasks = 10\ntasks = 11",
	};

	for (size_t i = 0; i < COUNT(mistakes); i++) {
		static const char *const places[][2] = {
			{ "[account bot]", "bot" },
			{ "[account nobody]", "" },
			{ "[group ci]", "bot" },
			{ "[profile unused]", "" },
			{ "[account bot]\nprofile = a\n[profile a]\ninherit = b\n[profile b]",
			  "bot" },
			{ "[defaults]\nprofile = a\n[account bot]\nprofile = dev\n[profile a]",
			  "eve" },
			{ "[tool t]", "t" },
			{ "[defaults]", "all" },
		};

		for (size_t j = 0; j < COUNT(places); j++) {
			AUTO_FREE char *text =
				xformat("%s\n%s\ncpu = 5%%\n", places[j][0], mistakes[i]);

			assert_refuses(text, places[j][1]);
		}
	}
	assert_refuses("[account bot]\nprofile = a\n[profile a]\ninherit = a\n", "bot");
	assert_refuses("[account bot]\ntotal_tasks = 99\n", "bot");
	assert_refuses("[account bot]\nmemory\n[account eve]\nmemory", "boteve");
}

TEST(a_mistyped_header_refuses_all)
{
	static const char *const headers[] = {
		"account eve]",	   "[account eve",
		"[acount eve]",	   "account eve:",
		"(account eve)",   "\xe2\x80\x8b[account eve]",
		"[account \"eve]", "tasks = 64[account eve]",
	};

	for (size_t i = 0; i < COUNT(headers); i++) {
		AUTO_FREE char *text = xformat("[account bot]\n%s\nhide = /a\n", headers[i]);

		assert_refuses(text, "all");
	}
}

static bool restricts(const char *lines)
{
	AUTO_FREE char *text = xformat("[defaults]\nwrite = /w\n[group g]\n%s\n", lines);
	AUTO_CONFIG struct config config = { 0 };
	struct error err;
	size_t count;

	assert_int_equal(load_sound_parts(&config, text, &err), 0);
	return section_restricts(&config, config_find(&config, SECTION_GROUP, "g", &count));
}

TEST(a_group_restricts_unless_it_only_adds)
{
	assert_false(restricts("read = /r\nwrite = /x\nallow = a.test:1"));
	assert_true(restricts("read = /w/config"));
	assert_true(restricts("write ="));
	assert_true(restricts("hide = /r"));
	assert_true(restricts("memory = 1G"));
	assert_true(restricts("hyde = /r"));
}

TEST(any_unknown_source_of_groups_may_be_a_server)
{
	assert_true(groups_are_local("passwd: sss\ngroup:files [SUCCESS=merge] systemd # ldap\n"));
	assert_false(groups_are_local("group: files [ NOTFOUND=return ]ldap"));
	assert_false(groups_are_local("group: files\n initgroups : sss\n"));
	assert_false(groups_are_local("group: compat\n"));
}

RUN_TESTS(T(a_mistake_refuses_those_to_whom_its_section_applies), T(a_mistyped_header_refuses_all),
	  T(a_group_restricts_unless_it_only_adds), T(any_unknown_source_of_groups_may_be_a_server))
