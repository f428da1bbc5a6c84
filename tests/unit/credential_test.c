#include "lib/policy/credential.h"
#include "lib/policy/credential_judge.h"
#include "lib/policy/credential_values.h"
#include "tests/unit/policy_text.h"

#define PLAIN "[credential c]\nhost = a.test:443\nheader = X-Key: {}\nfile = /k\n"
#define GITHUB "[credential c]\nservice = github\nfile = /k\n"

static struct credential open_text(const char *text)
{
	AUTO_CONFIG struct config config = { 0 };
	struct credential credential;
	struct error err = { "" };

	load(&config, text, &err);
	assert_string_equal(err.text, "");

	AUTO_JSON json_t *definition = credential_resolve(&config, "c", &err);
	credential_open(definition, &credential);
	return credential;
}

/* -1 for a path that is refused outright. */
static int ruling(const struct credential *credential, const char *method, const char *text)
{
	AUTO_HTTP_PATH struct http_path path = { 0 };
	struct error err;

	if (http_path_read(text, strlen(text), &path, &err) < 0)
		return -1;
	return (int)credential_judge_http(credential,
					  &(struct http_act){ "example.org", method, &path });
}

static enum ruling ref_ruling(const struct credential *credential, const char *repository,
			      const char *ref, bool deletes)
{
	AUTO_HTTP_PATH struct http_path path = { 0 };
	struct error err;

	assert_int_equal(http_path_read(repository, strlen(repository), &path, &err), 0);
	return credential_judge_ref(credential, &path, ref, deletes);
}

TEST(mistakes_are_named)
{
	assert_error("[account bot]\ncredentials = c\n", "1:2", "there is no [credential c]");
	assert_error("[credential c]\nfile = /k\n", "1:1", "needs a service, or a host");
	assert_error("[credential c]\nservice = github\n", "1:1", "needs a file");
	assert_error(GITHUB "command = /c\n", "1:1", "or else a command");
	assert_error("[credential c]\nservice = githup\n", "1:2", "github");
	assert_error(GITHUB "header = X-Key: secret\n", "1:4", "{} for the value");
	assert_error(GITHUB "header = Host: {}\n", "1:4", "cannot carry");
	assert_error(GITHUB "host = *.a.test:443\n", "1:4", "host");
	assert_error(GITHUB "http = /issues\n", "1:4", "http");
	assert_error(GITHUB "http = GET /a/../b\n", "1:4", "http");
	assert_error(GITHUB "push = /a/b\n", "1:4", "push");
	assert_error(GITHUB "memory = 1G\n", "1:4", "memory");
	assert_error("[account bot]\npush = /a/b refs/heads/x\n", "1:2", "credential");
}

TEST(a_value_reads_as_people_save_it)
{
	static const char *const texts[] = { "dummy-value", "dummy-value\r\n", " dummy-value \n\n",
					     "\xef\xbb\xbf"
					     "dummy-value\n" };
	uint64_t seconds = 0;
	struct error err;

	for (size_t i = 0; i < COUNT(texts); i++)
		assert_made(credential_value_parse(texts[i], NULL, &err), "dummy-value");
	assert_made(credential_value_parse("dummy-value\n60\n", &seconds, &err), "dummy-value");
	assert_int_equal(seconds, 60);
	assert_null(credential_value_parse("", NULL, &err));
	assert_null(credential_value_parse("short", NULL, &err));
	assert_null(credential_value_parse("dummy-value\nX-Other: header", NULL, &err));
	assert_null(strstr(err.text, "dummy"));
}

TEST(http_rules)
{
	AUTO_CREDENTIAL struct credential c = open_text(
		PLAIN "http = GET /a/**\nhttp = post /a/*/notes\nhttp = * /a/admin/** ask\n");

	assert_int_equal(ruling(&c, "GET", "/a"), RULING_ALLOWED);
	assert_int_equal(ruling(&c, "HEAD", "/a/b/c"), RULING_ALLOWED);
	assert_int_equal(ruling(&c, "POST", "/a/b/notes"), RULING_ALLOWED);
	assert_int_equal(ruling(&c, "GET", "/ab"), RULING_UNLISTED);
	assert_int_equal(ruling(&c, "POST", "/a/b/c/notes"), RULING_UNLISTED);
	assert_int_equal(ruling(&c, "POST", "/a/b%2fc/notes"), RULING_UNLISTED);
	assert_int_equal(ruling(&c, "POST", "/a/b%3f/notes"), RULING_UNLISTED);
	assert_int_equal(ruling(&c, "GET", "/a/ADMIN"), RULING_ASKS);
	assert_int_equal(ruling(&c, "GET", "/a//%61dmin;x/y"), RULING_ASKS);
	assert_int_equal(ruling(&c, "GET", "/a/%2e%2e/b"), -1);
}

TEST(push_rules)
{
	AUTO_CREDENTIAL struct credential c = open_text(
		PLAIN "push = /acme/* refs/heads/*\npush = /acme/app refs/heads/main ask\n"
		      "push = /acme/app refs/heads/* delete\n");

	assert_int_equal(ref_ruling(&c, "/acme/app.git", "refs/heads/a/b", false), RULING_ALLOWED);
	assert_int_equal(ref_ruling(&c, "/acme/app", "refs/heads/a", true), RULING_ALLOWED);
	assert_int_equal(ref_ruling(&c, "/acme/lib", "refs/heads/a", true), RULING_UNLISTED);
	assert_int_equal(ref_ruling(&c, "/acme/app", "refs/tags/a", false), RULING_UNLISTED);
	assert_int_equal(ref_ruling(&c, "/acme/a/b", "refs/heads/a", false), RULING_UNLISTED);
	assert_int_equal(ref_ruling(&c, "/acme/APP.git", "refs/heads/Main", false), RULING_ASKS);
	assert_int_equal(ref_ruling(&c, "/acme/app", "refs/heads/main", true), RULING_ASKS);
}

TEST(only_an_exact_line_opens_what_could_move_a_ref)
{
	AUTO_CREDENTIAL struct credential wide = open_text(GITHUB "http = * /**\n");
	AUTO_CREDENTIAL struct credential exact =
		open_text(GITHUB "http = POST /repos/a/*/merges\n");

	assert_int_equal(ruling(&wide, "POST", "/repos/a/b/issues"), RULING_ALLOWED);
	assert_int_equal(ruling(&wide, "POST", "/repos/a/b/merges"), RULING_GUARDED);
	assert_int_equal(ruling(&wide, "POST", "/repos/a/b/pulls/1/comments"), RULING_ALLOWED);
	assert_int_equal(ruling(&wide, "POST", "/repos/a/b/pulls/1/reviews"), RULING_GUARDED);
	assert_int_equal(ruling(&wide, "PUT", "/repos/a/b/pulls/1/reviews/2/dismissals"),
			 RULING_GUARDED);
	assert_int_equal(ruling(&wide, "PUT", "/repos/a/b%2fcontents/issues/x"), RULING_GUARDED);
	assert_int_equal(ruling(&exact, "POST", "/repos/a/b/merges"), RULING_ALLOWED);
}

TEST(a_service_guards_only_what_can_move_a_ref)
{
	AUTO_CREDENTIAL struct credential hub =
		open_text("[credential c]\nservice = huggingface\nfile = /etc/token\n");
	AUTO_CREDENTIAL struct credential lab =
		open_text("[credential c]\nservice = gitlab\nfile = /etc/token\n");
	const struct http_path any = { 0 };

	assert_int_equal(credential_judge_http(
				 &hub, &(struct http_act){ "router.huggingface.co", "POST", &any }),
			 RULING_ALLOWED);
	assert_int_equal(ruling(&hub, "POST", "/api/models/a/b/commit/main"), RULING_GUARDED);
	assert_int_equal(ruling(&lab, "POST", "/api/v4/projects/1/merge_requests"), RULING_ALLOWED);
	assert_int_equal(ruling(&lab, "POST", "/api/v4/projects/1/issues/2/notes"), RULING_GUARDED);
}

/* As one of many servers would route it: "/NAME/NAME/", with the dots resolved. */
static char *route(const char *target, unsigned quirks)
{
	enum { DECODES = 3, BACKSLASH = 4, PARAMETERS = 8, REPARSES = 16 };
	AUTO_FREE char *text = xstrdup(target);
	AUTO_STRINGS struct strings names = { 0 };
	char *routed = xstrdup("/");

	for (unsigned i = 0; i < (quirks & DECODES); i++)
		http_decode(text);
	text[quirks & REPARSES ? strcspn(text, "?#") : strlen(text)] = '\0';
	text_split(text, quirks & BACKSLASH ? "/\\" : "/", &names);
	for (size_t i = 0; i < names.count; i++) {
		char *name = names.item[i];

		name[quirks & PARAMETERS ? strcspn(name, ";") : strlen(name)] = '\0';
		if (text_equal(name, "..") && routed[1]) {
			*strrchr(routed, '/') = '\0';
			strrchr(routed, '/')[1] = '\0';
		} else if (name[0] && !text_equal(name, ".") && !text_equal(name, "..")) {
			xappend(&routed, "%s/", name);
		}
	}
	return routed;
}

TEST(no_server_routes_an_allowed_path_out_of_its_rule)
{
	static const char *const parts[] = { "/",   "/",       "/",	"open", "open", "admin",
					     "x",   ".",       "..",	"%2e",	"%2f",	"%2F",
					     "%5c", "%252e",   "%252f", ";",	"%3b",	"%3f",
					     "%23", "%61dmin", "%" };
	AUTO_CREDENTIAL struct credential c =
		open_text(PLAIN "http = GET /open/**\nhttp = GET /open/admin/** ask\n");
	unsigned allowed = 0;

	for (int round = 0; round < 30000; round++) {
		AUTO_FREE char *path = xstrdup(draw(4) ? "/open" : "/");

		for (uint64_t count = draw(7); count--;)
			xappend(&path, "%s", DRAW(parts));
		if (ruling(&c, "GET", path) != RULING_ALLOWED)
			continue;
		allowed++;
		for (unsigned quirks = 0; quirks < 32; quirks++) {
			AUTO_FREE char *routed = route(path, quirks);

			if (!text_after(routed, "/open/") || text_after(routed, "/open/admin/"))
				assert_string_equal(path, routed);
		}
	}
	assert_in_range(allowed, 3000, 27000);
}

TEST(the_order_of_lines_never_matters_and_ask_only_restricts)
{
	static const char *const lines[] = { "http = GET /a/*\n", "http = * /b/**\n",
					     "http = POST /*/c\n", "http = PUT /a/b\n" };
	static const char *const names[] = { "a", "b", "c", "A" }, *const methods[] = { "GET",
											"POST",
											"PUT" };

	for (int round = 0; round < 200; round++) {
		const char *one = DRAW(lines), *two = DRAW(lines), *method = DRAW(methods);
		AUTO_FREE char *forth = xformat(PLAIN "%s%s", one, two);
		AUTO_FREE char *back = xformat(PLAIN "%s%s", two, one);
		AUTO_FREE char *asking = xformat("%s%.*s ask\n", forth, (int)strlen(one) - 1, one);
		AUTO_FREE char *path = xformat("/%s/%s", DRAW(names), DRAW(names));
		AUTO_CREDENTIAL struct credential a = open_text(forth), b = open_text(back),
						  c = open_text(asking);

		assert_int_equal(ruling(&a, method, path), ruling(&b, method, path));
		if (ruling(&c, method, path) != RULING_ASKS)
			assert_int_equal(ruling(&c, method, path), ruling(&a, method, path));
	}
}

TEST(push_lines_add_up_in_any_order_and_only_delete_deletes)
{
	static const char *const repositories[] = { "/a/x", "/a/y", "/b/x" }, *const patterns[] = {
		"/a/x", "/a/*", "/*/x.git"
	};
	static const char *const refs[] = { "refs/heads/main", "refs/heads/bot/1", "refs/tags/v" },
				 *const ref_patterns[] = { "refs/heads/main", "refs/heads/bot/*",
							   "refs/*" };
	static const char *const flags[] = { "", "", " ask", " delete" };
	unsigned allowed = 0;

	for (int round = 0; round < 1000; round++) {
		const char *repository = DRAW(repositories), *ref = DRAW(refs);
		const bool deletes = !draw(3);
		AUTO_FREE char *one = xformat("push = %s %s%s\n", DRAW(patterns),
					      DRAW(ref_patterns), DRAW(flags));
		AUTO_FREE char *two = xformat("push = %s %s%s\n", DRAW(patterns),
					      DRAW(ref_patterns), DRAW(flags));
		const char *const orders[][2] = {
			{ one, two }, { two, one }, { one, "" }, { two, "" }
		};
		enum ruling found[COUNT(orders)];

		for (size_t i = 0; i < COUNT(orders); i++) {
			AUTO_FREE char *text = xformat(PLAIN "%s%s", orders[i][0], orders[i][1]);
			AUTO_CREDENTIAL struct credential c = open_text(text);

			found[i] = ref_ruling(&c, repository, ref, deletes);
		}
		assert_int_equal(found[0], found[1]);
		assert_int_equal(found[0] == RULING_UNLISTED,
				 found[2] == RULING_UNLISTED && found[3] == RULING_UNLISTED);
		if (found[2] == RULING_ASKS)
			assert_int_equal(found[0], RULING_ASKS);
		if (deletes != (strstr(one, " delete") != NULL))
			assert_int_equal(found[2], RULING_UNLISTED);
		allowed += found[0] == RULING_ALLOWED;
	}
	assert_in_range(allowed, 100, 900);
}

RUN_TESTS(T(mistakes_are_named), T(a_value_reads_as_people_save_it), T(http_rules), T(push_rules),
	  T(push_lines_add_up_in_any_order_and_only_delete_deletes),
	  T(only_an_exact_line_opens_what_could_move_a_ref),
	  T(a_service_guards_only_what_can_move_a_ref),
	  T(no_server_routes_an_allowed_path_out_of_its_rule),
	  T(the_order_of_lines_never_matters_and_ask_only_restricts))
