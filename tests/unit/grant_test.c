#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/proto/request.h"
#include "tests/unit/policy_text.h"

/* "auto", "ask", "no", or why the grant does not parse. */
static void assert_judged(const char *ceilings, const char *wish, const char *expected)
{
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *text = xstrdup("[defaults]\n");
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy policy = { 0 };
	AUTO_CEILINGS struct ceilings resolved = { 0 };
	AUTO_GRANT struct grant grant = { 0 };
	AUTO_FREE char *wanted = xformat("%s: %s", wish, expected);
	struct error err;
	bool asks;

	text_split(ceilings, ";", &lines);
	for (size_t i = 0; i < lines.count; i++)
		xappend(&text, "may_request = %s\n", lines.item[i]);
	if (load(&config, text, &err) < 0 ||
	    policy_resolve(&config, "bot", &(struct strings){ 0 }, &policy, &err) < 0 ||
	    ceilings_resolve(&policy, from_tree, &resolved, &err) < 0 ||
	    grant_parse(wish, &grant, &err) < 0 || grant_expand(&grant, from_tree, &err) < 0)
		assert_contains(err.text, expected);
	else
		assert_made(xformat("%s: %s", wish,
				    !ceilings_judge(&resolved, &grant, &asks) ? "no"
				    : asks				      ? "ask"
									      : "auto"),
			    wanted);
}

TEST(a_ceiling_covers_only_what_lies_within_it)
{
	static const char *const cases[][3] = {
		{ "write:/srv/a auto", "read:/srv/a/b", "auto" },
		{ "read:/srv/a auto", "write:/srv/a", "no" },
		{ "read:/srv/a auto", "read:/srv/ab", "no" },
		{ "read:/srv/a auto", "read:/srv", "no" },
		{ "read:/srv/a auto", "read:/srv/a/../b", "\"..\"" },
		{ "read:\"/srv/a b\" ask", "read:/srv/a b/c", "ask" },
		{ "net:*.a.org:443 auto", "net:x.a.org:443", "auto" },
		{ "net:*.a.org:443 auto", "net:*.x.a.org:443", "auto" },
		{ "net:*.a.org:443 auto", "net:a.org:443", "no" },
		{ "net:*.a.org:443 auto", "net:x.a.org:443-444", "no" },
		{ "net:a.org:443 auto", "net:*.a.org:443", "no" },
		{ "net:*:* auto", "net:11.0.0.0/8:1", "auto" },
		{ "net:*:* auto", "net:10.0.0.1:1", "no" },
		{ "net:0.0.0.0/0:* auto", "net:10.0.0.0/8:1", "no" },
		{ "net:*:* auto", "net:host.internal:22", "no" },
		{ "net:10.0.0.0/8:* auto", "net:10.0.0.1:1", "auto" },
		{ "net:10.0.0.0/16:* auto", "net:10.0.0.0/8:1", "no" },
		{ "net:169.254.0.0/16:* auto", "net:169.254.169.254:80", "metadata" },
		{ "net:@pypi auto", "net:pypi.org:443", "auto" },
		{ "net:pypi.org:443 auto", "net:@pypi", "no" },
		{ "memory:8G auto", "memory:8192M", "auto" },
		{ "memory:8G auto", "memory:8193M", "no" },
		{ "memory:8193M auto", "memory:8193M", "auto" },
		{ "memory:8G auto", "swap:1G", "no" },
		{ "memory:8G auto", "memory:unlimited", "cannot be unlimited" },
		{ "syscall:ptrace auto", "syscall:PTRACE", "auto" },
		{ "syscall:ptrace auto", "syscall:kcmp", "no" },
		{ "syscall:ptrace auto", "ptrace", "is not a grant" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		assert_judged(cases[i][0], cases[i][1], cases[i][2]);
}

TEST(the_narrower_of_ask_and_auto_decides)
{
	static const char *const cases[][3] = {
		{ "read:/a auto;read:/a/b ask", "read:/a/c", "auto" },
		{ "read:/a auto;read:/a/b ask", "read:/a/b/c", "ask" },
		{ "read:/a auto;read:/a/b ask", "read:/a", "ask" },
		{ "read:/a ask;read:/a/b auto", "read:/a/b", "auto" },
		{ "read:/a auto;write:/a ask", "read:/a", "auto" },
		{ "read:/a auto;write:/a ask", "write:/a", "ask" },
		{ "net:*:443 ask;net:a.org:443 auto", "net:a.org:443", "auto" },
		{ "net:*:443 auto;net:a.org:* ask", "net:a.org:443", "ask" },
		{ "net:*:443 auto;net:@github ask", "net:*.com:443", "ask" },
		{ "net:*:443 auto;net:@github ask", "net:a.org:443", "auto" },
		{ "memory:4G auto;memory:16G ask", "memory:4G", "auto" },
		{ "memory:4G auto;memory:16G ask", "memory:5G", "ask" },
	};

	for (size_t i = 0; i < COUNT(cases); i++)
		assert_judged(cases[i][0], cases[i][1], cases[i][2]);
}

TEST(a_later_section_changes_a_ceiling_and_a_slip_is_named)
{
	assert_policy("[defaults]\nmay_request = read:/a ask\nmay_request = read:/ab ask\n[account "
		      "bot]\nmay_request = READ:/a/  AUTO",
		      "may_request=read:/a auto may_request=read:/ab ask");
	assert_error("[defaults]\nmay_request = read:/a", "1:2", "GRANT auto or GRANT ask");
	assert_error("[defaults]\nmay_request = read:/a read:/b auto", "1:2", "one GRANT a line");
	assert_error("[defaults]\nmay_request = read:/a auto, read:/b ask", "1:2",
		     "one GRANT a line");
	assert_error("[defaults]\nmay_request = write:/etc ask", "1:2", "overlaps");
	assert_error("[defaults]\nmay_request = syscall:bpf ask", "1:2", "no setting can allow");
	assert_error("[defaults]\ntools = deploy", "1:2", "there is no [tool deploy]");
	assert_error("[tool deploy]\nargs = x", "1:1", "has no exec");
	assert_error("[defaults]\nexec = /x", "1:2", "belongs in a [tool NAME]");
	assert_error("[tool t]\nexec = /x\nmay_request = read:/a auto", "1:3",
		     "does not apply to a tool");
	assert_error("[tool t]\nexec = /x\nargs = (a|b)", "1:3", "not a shell pattern");
}

TEST(a_tool_has_its_own_scope_and_only_the_callers_ceilings_on_the_host)
{
	static const char text[] = "[defaults]\nallow = a.org:1\nmemory = 1G\noptional = "
				   "mac\naccount_tasks = 99\ntools = t\n"
				   "[profile p]\nread = /a\nmode = learn\nmay_request = read:/b "
				   "auto\noptional = landlock\n"
				   "[tool t]\nexec = /t\nprofile = p\n";
	AUTO_CONFIG struct config config = { 0 };
	AUTO_POLICY struct policy caller = { 0 };
	AUTO_POLICY struct policy tool = { 0 };
	struct error err;

	assert_int_equal(load(&config, text, &err), 0);
	assert_int_equal(policy_resolve(&config, "bot", &(struct strings){ 0 }, &caller, &err), 0);
	assert_int_equal(policy_resolve_tool(&config, &caller, "t", &tool, &err), 0);
	assert_true(policy_sets(&tool, KEY_READ) && policy_may_lack(&tool, LAYER_MAC));
	assert_false(policy_sets(&tool, KEY_ALLOW) || policy_sets(&tool, KEY_MEMORY) ||
		     policy_sets(&tool, KEY_MAY_REQUEST) || policy_learns(&tool) ||
		     policy_may_lack(&tool, LAYER_LANDLOCK));
	assert_int_equal(policy_number(&tool, KEY_ACCOUNT_TASKS), 99);
	assert_int_equal(policy_number(&tool, KEY_WORKSPACE), WORKSPACE_EPHEMERAL);
}

static int decode(struct request request, size_t length)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct error err;

	return request_decode(&request, length, &request, &words, &err) < 0 ? -1 : (int)words.count;
}

TEST(a_request_has_one_size_and_strings_that_end)
{
	struct request good = { .verb = VERB_TOOL }, bad;
	struct error err;

	assert_int_equal(sizeof(good), 2328);
	assert_int_equal(
		request_encode(&good, "why", (const char *const[]){ "t", "", "x", NULL }, &err), 0);
	assert_int_equal(decode(good, sizeof(good)), 3);
	assert_int_equal(decode(good, sizeof(good) - 1), -1);
	bad = good;
	bad.words = UINT32_MAX;
	assert_int_equal(decode(bad, sizeof(bad)), -1);
	bad = good;
	bad.verb = VERB_REQUEST;
	assert_int_equal(decode(bad, sizeof(bad)), -1);
	bad = good;
	memset(bad.text, 'x', sizeof(bad.text));
	assert_int_equal(decode(bad, sizeof(bad)), -1);
	bad = good;
	memset(bad.reason, 'x', sizeof(bad.reason));
	assert_int_equal(decode(bad, sizeof(bad)), -1);
}

RUN_TESTS(T(a_ceiling_covers_only_what_lies_within_it), T(the_narrower_of_ask_and_auto_decides),
	  T(a_later_section_changes_a_ceiling_and_a_slip_is_named),
	  T(a_tool_has_its_own_scope_and_only_the_callers_ceilings_on_the_host),
	  T(a_request_has_one_size_and_strings_that_end))
