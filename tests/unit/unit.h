/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#undef fail /* cmocka's; ours is in lib/base/error.h */

#include "lib/base/cleanup.h"
#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/sys/installed.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define RUN_TESTS(...)                                                                             \
	int main(void)                                                                             \
	{                                                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                                 \
		return cmocka_run_group_tests(tests, NULL, NULL);                                  \
	}
#define T(name) cmocka_unit_test(name)

static inline void assert_contains(const char *text, const char *part)
{
	if (!strstr(text, part))
		assert_string_equal(text, part);
}

/* Takes over `actual`. */
static inline void assert_made(char *actual, const char *expected)
{
	assert_non_null(actual);
	assert_string_equal(actual, expected);
	free(actual);
}

/* The same sequence in every run: xorshift from a fixed seed. */
static inline uint64_t draw(uint64_t below)
{
	static uint64_t seed = 0x9e3779b97f4a7c15;

	seed ^= seed << 13;
	seed ^= seed >> 7;
	seed ^= seed << 17;
	return seed % below;
}

#define DRAW(array) ((array)[draw(COUNT(array))])

/* The shipped lists, as this tree has them. */
static inline char *from_tree(const char *name)
{
	return installed_read_from("conf", name);
}
