#include <fnmatch.h>

#include "lib/base/alloc.h"
#include "lib/base/pattern.h"
#include "lib/policy/cover.h"
#include "tests/unit/unit.h"

static char *draw_path(const char *const *names, size_t count)
{
	char *path = NULL;

	for (uint64_t left = 1 + draw(5); left; left--)
		xappend(&path, "/%s", names[draw(count)]);
	return path;
}

/* The plain way, by backtracking. */
static bool covers(const char *pattern, const char *path)
{
	if (!pattern[0])
		return true;

	const char *more = strchrnul(pattern + 1, '/'),
		   *rest = path[0] ? strchrnul(path + 1, '/') : NULL;
	AUTO_FREE char *name = xstrndup(pattern, (size_t)(more - pattern));
	if (text_equal(name, "/**"))
		return covers(more, path) || (rest && covers(pattern, rest));

	AUTO_FREE char *first = rest ? xstrndup(path, (size_t)(rest - path)) : NULL;
	return first && fnmatch(name, first, 0) == 0 && covers(more, rest);
}

TEST(a_pattern_covers_what_backtracking_finds_under_any_name_of_a_directory)
{
	static const char *const parts[] = { "a", "b", "*", "**", "a*", "?b", "*a*b" };
	static const char *const names[] = { "a", "b", "ab", "aab", ".b" };

	for (int round = 0; round < 20000; round++) {
		AUTO_FREE char *pattern = draw_path(parts, COUNT(parts));
		AUTO_FREE char *dir = draw_path(names, COUNT(names));
		AUTO_FREE char *rest = draw_path(names, COUNT(names));
		AUTO_FREE char *path = xformat("%s%s", dir, rest);
		AUTO_FREE char *alias = xformat("/alias%s", rest);
		AUTO_STRINGS struct strings moved = { 0 };
		bool found = false;

		assert_int_equal(pattern_covers(pattern, path), covers(pattern, path));
		assert_true(pattern_progress(pattern, dir) || !covers(pattern, path));
		pattern_move(pattern, dir, "/alias", &moved);
		for (size_t i = 0; i < moved.count; i++)
			found = found || pattern_covers(moved.item[i], alias);
		assert_int_equal(found, covers(pattern, path));
	}
}

TEST(brackets_are_plain_characters)
{
	assert_true(pattern_is_plain("/app/[id]"));
	assert_true(pattern_covers("/*/[id]", "/app/[id]/page"));
	assert_false(pattern_covers("/*/[id]", "/app/i"));
	assert_int_equal(pattern_stem("/srv/app/a*/b"), strlen("/srv/app"));
}

static const struct strings rules = { (char *[]){ "w/s", "r/s/conf/ro", "w/s/conf/ro/rw", "r/other",
						  "h/s/**/.env", "h/s/a/key", NULL },
				      6 };

TEST(the_longer_path_wins_and_hide_beats_both)
{
	assert_int_equal(cover_judge(&rules, "/s/conf"), COVER_WRITABLE);
	assert_int_equal(cover_judge(&rules, "/s/conf/ro/x"), COVER_READ_ONLY);
	assert_int_equal(cover_judge(&rules, "/s/conf/ro/rw/x"), COVER_WRITABLE);
	assert_int_equal(cover_judge(&rules, "/s/conf/ro/rw/.env"), COVER_HIDDEN);
	assert_int_equal(cover_judge(&rules, "/other/x"), COVER_NONE);
}

TEST(an_editors_copy_is_known_and_a_sample_is_not_one)
{
	static const char *const copies[] = { "/s/sedAb12cd",	  "/s/.env~",
					      "/s/.env.swp",	  "/s/a/.key.swp",
					      "/s/#.env#",	  "/s/.env.Xy3abc",
					      "/s/a/.key.Xy3abc", "/s/conf/.ro.Xy3abc",
					      "/s/.env.qwzrtk" };
	static const char *const others[] = { "/s/.env.sample",	  "/s/.env.example",
					      "/other/sedAb12cd", "/s/key~",
					      "/s/conf/ro~",	  "/s/~" };

	for (size_t i = 0; i < COUNT(copies); i++)
		assert_true(cover_is_copy(&rules, copies[i]));
	for (size_t i = 0; i < COUNT(others); i++)
		assert_false(cover_is_copy(&rules, others[i]));
}

TEST(a_directory_moves_only_where_the_same_names_are_covered)
{
	assert_true(cover_alike(&rules, "/s/x", "/s/y/z"));
	assert_false(cover_alike(&rules, "/s/a", "/s/y"));
	assert_false(cover_alike(&rules, "/s/y", "/s/conf"));
}

RUN_TESTS(T(a_pattern_covers_what_backtracking_finds_under_any_name_of_a_directory),
	  T(brackets_are_plain_characters), T(the_longer_path_wins_and_hide_beats_both),
	  T(an_editors_copy_is_known_and_a_sample_is_not_one),
	  T(a_directory_moves_only_where_the_same_names_are_covered))
