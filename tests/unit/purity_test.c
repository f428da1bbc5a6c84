/* What reads and judges an agent's text runs here under a filter that kills on any system call. */
#include <seccomp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "lib/policy/grant_parse.h"
#include "lib/policy/login_key.h"
#include "lib/policy/tool.h"
#include "lib/policy/why.h"
#include "lib/proto/request.h"
#include "lib/sys/presence.h"
#include "tests/unit/policy_text.h"

static struct config config;
static struct policy policy;
static struct access live;

static void hear(const char *text)
{
	AUTO_STRINGS struct strings words = { 0 };
	AUTO_GRANT struct grant grant = { 0 };
	AUTO_POLICY struct policy tool = { 0 };
	AUTO_LOGIN_KEY struct login_key who = { 0 };
	struct request request = { .verb = VERB_TOOL };
	struct error err;
	bool asks;

	if (request_encode(&request, text, (const char *[]){ "t", text, NULL }, &err) < 0 ||
	    request_decode(&request, sizeof(request), &request, &words, &err) < 0)
		abort();
	tool_check_name(&policy, text, &err);
	if (policy_resolve_tool(&config, &policy, "t", &tool, &err) == 0)
		tool_find_refused(&tool, &words);
	login_key_parse(text, &who, &err);
	json_decref(why_answer(&live, text, &err));
	if (grant_parse(text, &grant, &err) < 0)
		return;
	ceilings_judge(&live.ceilings, &grant, &asks);
	access_veto(&live, &grant);
	access_has(&live, &grant);
}

/* Each kind of grant with each subject, and each key's parser, as a grant may come to use any. */
static void hear_all(void)
{
	static const char *const kinds[] = {
		"read:", "write:", "net:", "syscall:",	 "memory:", "swap:",
		"cpu:",	 "tasks:", "io:",  "bandwidth:", "",	    "ssh-ed25519 ",
	};
	static const char *const subjects[] = {
		"/home/alice/x /y",
		"\"/a,/b\"",
		"/srv/a/b",
		"/srv/a/.git/config",
		"/srv/**/x",
		"/etc/ssh",
		"/dev/null",
		"~alice",
		"../x",
		"a.org:443",
		"*.a.org:*",
		"localhost:http",
		"10.0.0.0/8:1",
		"[fe80::1%lo]:80",
		"@pypi",
		"ptrace",
		"ptrase",
		"50%",
		"1.5 GiB",
		"9M/s",
		"1h",
		"AAAA",
		"caf\xc3\xa9",
		"\xff",
		"",
	};

	for (size_t i = 0; i < COUNT(subjects); i++) {
		struct error err;

		for (size_t j = 0; j < COUNT(kinds); j++) {
			AUTO_FREE char *text = xformat("%s%s", kinds[j], subjects[i]);

			hear(text);
		}
		for (size_t id = 0; id < KEY_COUNT; id++) {
			struct value value = { 0 };

			key_parse(&keys[id], subjects[i], &value, &err);
			free(value.text);
		}
	}
}

static void look_at_the_host(void)
{
	file_exists("/");
}

/* The wait status of a child that may only get memory, and exit. */
static int run_filtered(void (*work)(void))
{
	static const int allowed[] = { SCMP_SYS(brk),	    SCMP_SYS(mmap),	SCMP_SYS(munmap),
				       SCMP_SYS(mremap),    SCMP_SYS(mprotect), SCMP_SYS(madvise),
				       SCMP_SYS(exit_group) };
	const pid_t child = fork();
	int status;

	if (child == 0) {
		scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);

		for (size_t i = 0; i < COUNT(allowed); i++)
			seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
		if (seccomp_load(filter) < 0)
			abort();
		work();
		/* The sanitizer makes calls of its own before _exit(). */
		syscall(SYS_exit_group, 0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	return status;
}

TEST(an_agents_text_leads_to_no_system_call)
{
	struct error err;

	assert_int_equal(
		load(&config,
		     "[tool t]\nexec = /t\nargs = *\n[defaults]\ntools = t\nwrite = /srv/a\n"
		     "hide = /srv/a/b\nmay_request = read:/home auto\n"
		     "may_request = net:*.a.org:* ask\nmay_request = memory:1G auto\n",
		     &err),
		0);
	assert_int_equal(policy_resolve(&config, "bot", &(struct strings){ 0 }, &policy, &err), 0);
	assert_int_equal(access_open(&live, &policy, "bot", from_tree, &err), 0);
	json_object_seed(0);
	assert_int_equal(run_filtered(hear_all), 0);
	assert_int_equal(WTERMSIG(run_filtered(look_at_the_host)), SIGSYS);
}

RUN_TESTS(T(an_agents_text_leads_to_no_system_call))
