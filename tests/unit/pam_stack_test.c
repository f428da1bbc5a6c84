#include "cli/host/pam_stack.h"
#include "lib/store/pam_rules.h"
#include "tests/unit/unit.h"

#define BLOCK                                                                                      \
	"# BEGIN agentjail (\"agentjail setup\" rewrites these lines)\nours\n# END agentjail\n"

TEST(our_block_comes_first_once_and_leaves_no_trace)
{
	static const char *const cases[][2] = {
		{ "", BLOCK },
		{ "auth a\r\nauth b", BLOCK "auth a\r\nauth b" },
		{ "#%PAM-1.0\nauth a\n", "#%PAM-1.0\n" BLOCK "auth a\n" },
	};
	struct error err;

	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_made(pam_stack_edit(cases[i][0], "ours\n", &err), cases[i][1]);
		assert_made(pam_stack_edit(cases[i][1], "ours\n", &err), cases[i][1]);
		assert_made(pam_stack_edit(cases[i][1], NULL, &err), cases[i][0]);
	}
	assert_made(pam_stack_edit("auth a\n" BLOCK "auth b\n", "ours\n", &err),
		    BLOCK "auth a\nauth b\n");
}

TEST(a_block_without_its_end_swallows_no_rule)
{
	struct error err;

	assert_null(pam_stack_edit("# BEGIN agentjail\nours\nauth a\n", NULL, &err));
	assert_contains(err.text, "\"# END agentjail\" is missing");
}

TEST(rules_are_read_as_libpam_reads_them)
{
	AUTO_PAM_RULES struct pam_rules rules = { 0 };

	pam_rules_parse(BLOCK "\t-Session [success=1 default=ignore] \\\n\n /lib/pam_a.so x=1 # "
			      "y\r\n@include more",
			&rules);
	assert_int_equal(rules.count, 2);
	assert_true(rules.item[0].quiet);
	assert_string_equal(rules.item[0].type, "session");
	assert_string_equal(rules.item[0].control, "[success=1 default=ignore]");
	assert_made(pam_rule_name(&rules.item[0]), "pam_a");
	assert_string_equal(rules.item[0].arguments, "x=1 ");
	assert_string_equal(rules.item[1].module, "more");
}

RUN_TESTS(T(rules_are_read_as_libpam_reads_them), T(our_block_comes_first_once_and_leaves_no_trace),
	  T(a_block_without_its_end_swallows_no_rule))
