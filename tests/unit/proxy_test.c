#include "lib/base/alloc.h"
#include "libexec/proxy/masker.h"
#include "libexec/proxy/wire_graphql.h"
#include "libexec/proxy/wire_push.h"
#include "tests/unit/unit.h"

#define SECRET "dummy-value"
#define OLD "1111111111111111111111111111111111111111"
#define ZERO "0000000000000000000000000000000000000000"
#define FIRST "0071" OLD " " OLD " refs/heads/a\0 report-status"
#define SECOND "0062" OLD " " ZERO " refs/heads/b"

TEST(a_value_is_masked_wherever_the_stream_is_cut)
{
	static const char *const parts[] = {
		SECRET, "dummy", "-value", "d", " ", "\"", "\n", "xy"
	};

	for (int round = 0; round < 3000; round++) {
		struct masker masker = { 0 };
		struct evbuffer *in = buffer_new(), *out = buffer_new();
		AUTO_FREE char *text = xstrdup("");

		masker_add(&masker, SECRET);
		for (uint64_t count = draw(12); count--;)
			xappend(&text, "%s", DRAW(parts));
		for (size_t at = 0, step; at < strlen(text); at += step) {
			step = 1 + draw(strlen(text) - at);
			buffer_add(in, text + at, step);
			masker_pass(&masker, in, out, true);
		}
		masker_pass(&masker, in, out, false);
		for (char *found; (found = strstr(text, SECRET));)
			memset(found, '*', strlen(SECRET));
		assert_made(xstrndup(buffer_view(out), evbuffer_get_length(out)), text);
		evbuffer_free(in);
		evbuffer_free(out);
		masker_free(&masker);
	}
}

static size_t passed_at_once(const char *text)
{
	struct masker masker = { 0 };
	struct evbuffer *in = buffer_new(), *out = buffer_new();

	masker_add(&masker, SECRET);
	buffer_add(in, text, strlen(text));
	masker_pass(&masker, in, out, true);

	const size_t passed = evbuffer_get_length(out);
	evbuffer_free(in);
	evbuffer_free(out);
	masker_free(&masker);
	return passed;
}

TEST(what_is_held_back_does_not_depend_on_the_value)
{
	assert_int_equal(passed_at_once("data: 1\n\n"), 9);
	assert_int_equal(passed_at_once("{\"a\":1}"), 7);
	assert_int_equal(passed_at_once("a dumm"), 2);
	assert_int_equal(passed_at_once("a xxxx"), 2);
}

static enum push_reading reading(const char *bytes, size_t length, bool is_all)
{
	struct push push = { 0 };
	const enum push_reading result = wire_push(bytes, length, is_all, false, &push);

	push_free(&push);
	return result;
}

#define READING(text, is_all) reading(text, sizeof(text) - 1, is_all)

TEST(a_push_is_read_only_once_its_refs_and_options_are_all_there)
{
	static const char body[] = "0034shallow " OLD FIRST SECOND "0000"
				   "0008note0000PACK";
	struct push push = { 0 };

	for (size_t length = 0; length < sizeof(body) - 1; length++)
		assert_int_equal(reading(body, length, false), PUSH_SHORT);
	assert_int_equal(wire_push(body, sizeof(body) - 1, false, false, &push), PUSH_READ);
	assert_int_equal(push.count, 2);
	assert_string_equal(push.commands[0].ref, "refs/heads/a");
	assert_true(push.wants_report && !push.commands[0].deletes && push.commands[1].deletes);
	assert_string_equal(push.options.item[0], "note");
	push_free(&push);
}

TEST(a_push_in_any_other_form_is_refused)
{
	assert_int_equal(READING("0000", true), PUSH_READ);
	assert_int_equal(READING(SECOND "0000", true), PUSH_READ);
	assert_int_equal(READING("0000" SECOND "0000", true), PUSH_MALFORMED);
	assert_int_equal(READING(SECOND, true), PUSH_MALFORMED);
	assert_int_equal(READING(SECOND "0001" SECOND "0000", true), PUSH_MALFORMED);
	assert_int_equal(READING(SECOND FIRST "0000", true), PUSH_MALFORMED);
	assert_int_equal(READING(SECOND "00000000" SECOND, true), PUSH_MALFORMED);
	assert_int_equal(READING("005a" OLD " " OLD " HEAD0000", true), PUSH_MALFORMED);
	assert_int_equal(READING("000epush-cert\0", false), PUSH_SIGNED);
}

static bool is_harmless(const char *query)
{
	AUTO_FREE char *body = xformat("{\"query\": \"%s\", \"variables\": {}}", query);

	return wire_graphql_is_harmless(body, strlen(body), "addComment");
}

TEST(graphql_passes_with_harmless_mutations_alone)
{
	static const char *const bodies[] = { "[{\"query\": \"{a}\"}]", "{\"id\": \"saved\"}",
					      "{\"query\": \"{a}\", \"query\": \"{b}\"}",
					      "{\"query\": \"{a}\", \"extensions\": {}}",
					      "query={a}" };

	assert_true(is_harmless("{ a(input: 1) } # é"));
	assert_true(is_harmless("mutation M($input: X) { b: addComment(input: $input) { id } }"));
	assert_false(is_harmless("mutation { addComment: updateRef(input: {}) { id } }"));
	assert_false(is_harmless("mutation { xaddComment ,( ,input\\n: {}) { id } }"));
	assert_false(is_harmless("\\u006dutation { updateRef(input: {}) { id } }"));
	assert_false(is_harmless("mutation { updateRef(a: 1 input: {}) { id } }"));
	assert_false(is_harmless("mutation { updateRef(input\\ufeff: {}) { id } }"));
	assert_false(is_harmless("mutation { updateRef(input #\\n: {}) { id } }"));
	for (size_t i = 0; i < COUNT(bodies); i++)
		assert_false(wire_graphql_is_harmless(bodies[i], strlen(bodies[i]), "addComment"));
}

RUN_TESTS(T(a_value_is_masked_wherever_the_stream_is_cut),
	  T(what_is_held_back_does_not_depend_on_the_value),
	  T(a_push_is_read_only_once_its_refs_and_options_are_all_there),
	  T(a_push_in_any_other_form_is_refused), T(graphql_passes_with_harmless_mutations_alone))
