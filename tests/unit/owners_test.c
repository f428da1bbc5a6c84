#include "lib/policy/owners.h"

#include "lib/base/escape.h"
#include "lib/base/unescape.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/self_running.h"
#include "tests/unit/policy_text.h"

TEST(an_added_agent_has_its_groups_profile_unless_its_own_section_has_one)
{
	static const char added[] =
		"[owners devs]\nprofile = p\n[profile p]\ntasks = 20\n[profile q]\n"
		"[group ci]\nprofile = q\n[account bot]\nowner = alice\nowners_group = devs\n";
	AUTO_FREE char *chosen = xformat("%sprofile = q\n", added);

	assert_policy(added, "profile=p tasks=20 owner=alice owners_group=devs");
	assert_policy(chosen, "profile=q owner=alice owners_group=devs");
	assert_policy("[owners devs]\nprofile = strict\n[account bot]\nowner = %devs\n",
		      "owner=%devs");
}

TEST(a_mistake_about_owners_says_what_to_write)
{
	static const char *const cases[][2] = {
		{ "[account bot]\nowner = alice, bob\n", "name their group" },
		{ "[account bot]\nowner = %agentjail-agents\n", "never an owner" },
		{ "[account bot]\nowner = a=b\n", "is not a name" },
		{ "[account bot]\nowner =\n", "owner" },
		{ "[owners a!b]\n", "is not a name" },
		{ "[owners devs]\nmemory = 1G\n", "move it to their profile" },
		{ "[owners devs]\nprofile = absent\n", "there is no [profile absent]" },
		{ "[owners devs]\nmay_give = read:/srv auto\n", "belongs with may_request" },
		{ "[account bot]\nmay_give = read:/srv\n", "belongs in an [owners GROUP]" },
		{ "[defaults]\nowners_group = devs\n", "belongs in an [account NAME]" },
	};

	for (size_t i = 0; i < COUNT(cases); i++) {
		AUTO_FREE char *said = resolve(cases[i][0]);

		assert_contains(said, cases[i][1]);
	}
}

static bool may_give(const char *text)
{
	const struct strings groups = { (char *[]){ "devs", "ops", NULL }, 2 };
	AUTO_CONFIG struct config config = { 0 };
	AUTO_GRANT struct grant grant = { 0 };
	struct error err;

	assert_int_equal(
		load(&config,
		     "[owners devs]\nmay_give = \"write:/srv/a b\", net:*.example.org:443\n"
		     "[owners %ops]\nmay_give = net:@pypi memory:2G\n[owners others]\nmay_give = "
		     "read:/srv\n",
		     &err),
		0);
	assert_int_equal(grant_parse(text, &grant, &err), 0);
	assert_int_equal(grant_expand(&grant, from_tree, &err), 0);
	return owners_may_give(&config, &groups, &grant, from_tree, &err) == 0;
}

TEST(she_may_give_what_any_of_her_groups_may)
{
	static const char *const hers[] = { "read:/srv/a b/c", "net:docs.example.org:443",
					    "net:pypi.org:443", "memory:1G" };
	static const char *const others[] = {
		"read:/srv", "write:/srv/a bc", "net:docs.example.org:80",
		"net:*:443", "memory:3G",	"swap:1G"
	};

	for (size_t i = 0; i < COUNT(hers); i++)
		assert_true(may_give(hers[i]));
	for (size_t i = 0; i < COUNT(others); i++)
		assert_false(may_give(others[i]));
}

TEST(escaping_can_be_undone)
{
	static const char *const pieces[] = { "\\", "x",  "4",	  "1",	      "n",   " ",
					      "\n", "\t", "\033", "\xc3\xa9", "\xff" };

	for (int round = 0; round < 2000; round++) {
		AUTO_FREE char *text = xstrdup("");

		for (uint64_t left = draw(8); left; left--)
			xappend(&text, "%s", DRAW(pieces));

		AUTO_FREE char *escaped =
			round % 2 ? text_escape_word(text) : text_escape(text, strlen(text));
		text_unescape(escaped);
		assert_string_equal(escaped, text);
	}
}

TEST(files_that_run_by_themselves_are_known_at_any_depth)
{
	static const char *const running[] = { "/home/bot/.bashrc", "app/.git/hooks/pre-commit",
					       ".github/workflows/a.yml", "web/package.json",
					       "docs/agents.md" };
	static const char *const inert[] = { "app/.git/hooks/pre-commit.sample", "my.bashrc",
					     "src/main.c", ".github/CODEOWNERS" };

	for (size_t i = 0; i < COUNT(running); i++)
		assert_true(runs_by_itself(running[i]));
	for (size_t i = 0; i < COUNT(inert); i++)
		assert_false(runs_by_itself(inert[i]));
}

RUN_TESTS(T(an_added_agent_has_its_groups_profile_unless_its_own_section_has_one),
	  T(a_mistake_about_owners_says_what_to_write), T(she_may_give_what_any_of_her_groups_may),
	  T(escaping_can_be_undone), T(files_that_run_by_themselves_are_known_at_any_depth))
