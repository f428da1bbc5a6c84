/* Grants and approvals, as the warden has them. The test plays the agent and the monitor. */
#include <poll.h>

#include "libexec/warden/requests.h"
#include "libexec/warden/unattended.h"
#include "tests/unit/fake_monitor.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char policy[] = "[tool deploy]\nexec = /usr/bin/true\nconfirm = yes\n[defaults]\n"
			     "tools = deploy\nmax_grant_time = 10m\nallow = had.example.org:443\n"
			     "may_request = net:*.example.org:443 auto\n"
			     "may_request = read:/srv/data ask\nhide = /srv/data/keys\n";

/* The agent's connection is paced, so the warden may take it in later. */
#define UNTIL(condition)                                                                           \
	for (int turns = 0; !(condition); turns++, settle(), usleep(1000))                         \
	assert_in_range(turns, 0, 60000)

static struct message granted(const char *id)
{
	struct message notice = { .type = MSG_GRANTED,
				  .granted = { "", fake.request.seconds, fake.request.grant } };

	text_copy(notice.granted.id, sizeof(notice.granted.id), id);
	return notice;
}

static void grant(const char *id)
{
	struct message notice = granted(id);

	grants_add(&notice.granted, from_tree);
	requests_hear(&notice);
}

static void tell(const char *id, enum news_kind kind, const char *text)
{
	struct message notice = { .type = MSG_NEWS,
				  .news = { "", kind, kind == NEWS_WAITING ? 60 : 0, "" } };

	text_copy(notice.news.id, sizeof(notice.news.id), id);
	text_copy(notice.news.text, sizeof(notice.news.text), text);
	if (kind == NEWS_ENDED)
		grants_remove(id);
	requests_hear(&notice);
}

static void end_released(void)
{
	for (size_t i = 0; i < fake.released.count; i++)
		tell(fake.released.item[i], NEWS_ENDED, "");
}

static int open_client(void)
{
	int theirs;
	const int ours = connection(&theirs);

	requests_add(theirs);
	return ours;
}

/* Returns a new connection to a jail without grants. */
static int begin(void)
{
	if (!fake.events) {
		fake_start(policy);
		requests_start(&(struct requests_setup){ "bot", "jail", from_tree, do_nothing,
							 end_released, json_object });
	}
	settle();
	fake_reset();
	while (grants_find("")) {
		AUTO_FREE char *id = xstrdup(grants_find(""));

		grants_remove(id);
	}
	return open_client();
}

static void send_request(int client, struct request request, const char *reason,
			 const char *const *words)
{
	struct error err;

	assert_int_equal(request_encode(&request, reason, words, &err), 0);
	assert_int_equal(send(client, &request, sizeof(request), 0), sizeof(request));
}

static void ask(int client, enum verb verb, const char *word)
{
	send_request(client, (struct request){ .verb = verb }, "", WORDS(word));
}

/* Returns once the monitor has been asked. */
static void request(int client, const char *text, uint32_t flags)
{
	const unsigned before = fake.requests;

	send_request(client, (struct request){ .verb = VERB_REQUEST, .flags = flags }, "",
		     WORDS(text));
	UNTIL(fake.requests > before);
}

static void await(int client)
{
	UNTIL(poll(&(struct pollfd){ client, POLLIN, 0 }, 1, 0));
}

static json_t *answer(int client)
{
	static char text[ANSWER_MAX];

	await(client);

	const ssize_t length = recv(client, text, sizeof(text), 0);
	assert_true(length > 0);
	return json_loadb(text, (size_t)length, 0, NULL);
}

static void assert_answer(int client, const char *fields)
{
	AUTO_JSON json_t *got = answer(client);

	assert_fields(got, fields);
}

static void assert_refused(int client, const char *part)
{
	AUTO_JSON json_t *got = answer(client);

	assert_fields(got, "{'ok':false}");
	assert_contains(json_get_text(got, "error"), part);
}

static void assert_allowed(const char *text, bool allowed)
{
	AUTO_CLOSE int client = open_client();

	ask(client, VERB_WHY, text);
	assert_answer(client, allowed ? "{'allowed':true}" : "{'allowed':false}");
}

/* `fields` are those of the only pending request, or NULL for none. */
static void assert_pending(const char *fields)
{
	AUTO_CLOSE int client = open_client();

	send_request(client, (struct request){ .verb = VERB_GRANTS }, "", WORDS(NULL));

	AUTO_JSON json_t *got = answer(client);
	const json_t *waiting = json_object_get(got, "waiting");
	assert_true(json_is_array(waiting));
	assert_int_equal(json_array_size(waiting), fields != NULL);
	if (fields)
		assert_fields(json_array_get(waiting, 0), fields);
}

TEST(a_grant_counts_from_the_monitors_notice_until_its_end)
{
	AUTO_CLOSE int client = begin();

	request(client, "net:A.example.org:443", 0);
	assert_int_equal(fake.request.seconds, 300);
	assert_silent(client);
	assert_allowed("net:a.example.org:443", false);
	grant("r1");
	assert_answer(client,
		      "{'ok':true, 'id':'r1', 'grant':'net:a.example.org:443', 'seconds':300}");
	assert_allowed("net:a.example.org:443", true);
	assert_allowed("net:b.example.org:443", false);
	tell("r1", NEWS_ENDED, "");
	assert_allowed("net:a.example.org:443", false);
}

TEST(what_no_ceiling_covers_never_reaches_the_monitor)
{
	static const char *const refused[] = { "net:example.com:443", "net:a.example.org:22",
					       "write:/srv/data",     "read:/srv",
					       "read:/srv/data/keys", "memory:1T" };
	AUTO_CLOSE int client = begin();

	for (size_t i = 0; i < COUNT(refused); i++) {
		ask(client, VERB_REQUEST, refused[i]);
		assert_refused(client, "is refused");
		assert_fields(last_event(), "{'event':'denial', 'kind':'request'}");
	}
	send_request(client, (struct request){ .verb = VERB_REQUEST, .seconds = 601 }, "",
		     WORDS("net:a.example.org:443"));
	assert_refused(client, "max_grant_time = 10m");
	ask(client, VERB_TOOL, "other");
	assert_refused(client, "other");
	ask(client, VERB_REQUEST, "net:had.example.org:443");
	assert_answer(client, "{'ok':true, 'id':null}");
	assert_int_equal(fake.requests, 0);
}

TEST(the_monitors_refusal_reaches_the_agent)
{
	AUTO_CLOSE int client = begin();

	fake.refusal = "too many grants";
	ask(client, VERB_REQUEST, "net:a.example.org:443");
	assert_refused(client, "too many grants");
}

TEST(a_release_ends_only_the_grant_that_it_names)
{
	AUTO_CLOSE int client = begin();

	request(client, "net:a.example.org:443", 0);
	grant("r1");
	assert_answer(client, "{'id':'r1'}");
	request(client, "net:b.example.org:443", 0);
	grant("r2");
	assert_answer(client, "{'id':'r2'}");
	ask(client, VERB_RELEASE, "net:A.example.org:443");
	assert_answer(client, "{'ok':true, 'ended':1}");
	assert_allowed("net:a.example.org:443", false);
	assert_allowed("net:b.example.org:443", true);
	ask(client, VERB_RELEASE, "r1");
	assert_refused(client, "no live grant");
}

TEST(only_a_held_grant_ends_with_its_connection)
{
	const int client = begin();

	request(client, "net:a.example.org:443", 0);
	grant("r1");
	request(client, "net:b.example.org:443", REQUEST_HOLD);
	assert_int_equal(fake.request.seconds, 600);
	grant("r2");
	close(client);
	UNTIL(fake.released.count);
	assert_int_equal(fake.released.count, 1);
	assert_string_equal(fake.released.item[0], "r2");
}

TEST(a_request_is_pending_until_the_admin_answers)
{
	AUTO_CLOSE int client = begin();

	request(client, "read:/srv/data/a", 0);
	tell("r1", NEWS_WAITING, "");
	assert_answer(client, "{'waiting':'r1', 'wait':60}");
	assert_pending("{'id':'r1', 'request':'read:/srv/data/a', 'seconds':300}");
	tell("r1", NEWS_FAILED, "the approver has denied it");
	assert_refused(client, "denied");
	assert_pending(NULL);
	assert_null(grants_find(""));

	request(client, "read:/srv/data/a", 0);
	tell("r2", NEWS_WAITING, "");
	assert_answer(client, "{'waiting':'r2'}");
	grant("r2");
	assert_answer(client, "{'ok':true, 'id':'r2'}");
	assert_pending(NULL);
}

TEST(an_answer_goes_to_the_client_that_asked)
{
	AUTO_CLOSE int first = begin();
	AUTO_CLOSE int second = open_client();

	request(first, "read:/srv/data/a", 0);
	request(second, "read:/srv/data/b", 0);
	tell("r1", NEWS_FAILED, "denied");
	assert_refused(first, "denied");
	assert_silent(second);
	grant("r2");
	assert_answer(second, "{'grant':'read:/srv/data/b'}");
}

TEST(a_pending_request_cannot_be_changed_and_waits_on_until_it_is_released)
{
	AUTO_CLOSE int client = begin();

	request(client, "read:/srv/data/a", 0);
	tell("r1", NEWS_WAITING, "");
	assert_answer(client, "{'waiting':'r1'}");
	ask(client, VERB_REQUEST, "read:/srv/data");
	await(client);
	assert_closed(client);
	assert_int_equal(fake.requests, 1);
	assert_int_equal(fake.released.count, 0);
	assert_pending("{'id':'r1','request':'read:/srv/data/a'}");
	assert_int_equal(unattended_withdraw("read:/srv/data/a"), 1);
	assert_string_equal(fake.released.item[0], "r1");
	assert_pending(NULL);
}

TEST(a_request_that_nobody_waits_for_is_withdrawn)
{
	AUTO_CLOSE int client = begin();

	tell("r7", NEWS_WAITING, "");
	assert_int_equal(fake.released.count, 1);
	assert_string_equal(fake.released.item[0], "r7");
	assert_silent(client);
}

TEST(the_agent_cannot_use_an_admins_verbs)
{
	AUTO_CLOSE int client = begin();

	for (enum verb verb = VERB_APPROVE; verb <= VERB_REVOKE; verb++) {
		ask(client, verb, "r1");
		assert_refused(client, "not for an agent");
	}
	assert_int_equal(fake.requests + fake.released.count, 0);
}

TEST(a_reason_and_a_tools_arguments_stay_text)
{
	AUTO_CLOSE int client = begin();

	send_request(client, (struct request){ .verb = VERB_TOOL }, "fine\n\033[1A",
		     WORDS("deploy", "a b", ""));
	UNTIL(fake.requests);
	assert_string_equal(fake.request.reason, "fine\\n\\x1b[1A");
	assert_int_equal(fake.request.word_count, 3);
	assert_memory_equal(fake.request.words, "deploy\0a b\0", 12);
}

RUN_TESTS(T(a_grant_counts_from_the_monitors_notice_until_its_end),
	  T(what_no_ceiling_covers_never_reaches_the_monitor),
	  T(the_monitors_refusal_reaches_the_agent), T(a_release_ends_only_the_grant_that_it_names),
	  T(only_a_held_grant_ends_with_its_connection),
	  T(a_request_is_pending_until_the_admin_answers),
	  T(an_answer_goes_to_the_client_that_asked),
	  T(a_pending_request_cannot_be_changed_and_waits_on_until_it_is_released),
	  T(a_request_that_nobody_waits_for_is_withdrawn), T(the_agent_cannot_use_an_admins_verbs),
	  T(a_reason_and_a_tools_arguments_stay_text))
