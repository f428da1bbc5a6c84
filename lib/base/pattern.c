#include "lib/base/pattern.h"

#include "lib/base/alloc.h"
#include "lib/base/text.h"

#define BIT(place) ((uint64_t)1 << (place))

/* Bit N of a progress says that the first N names have been matched. */
struct names {
	const char *start[PATTERN_NAMES_MAX + 1]; /* each at its slash, and last the end */
	size_t count;
};

static struct names split(const char *pattern)
{
	struct names names = { .start = { pattern } };

	while (names.count < PATTERN_NAMES_MAX && pattern[0] && pattern[1])
		names.start[++names.count] = pattern = strchrnul(pattern + 1, '/');
	return names;
}

static bool ends(const char *name)
{
	return !*name || *name == '/';
}

static bool is_any_depth(const struct names *names, size_t which)
{
	return which < names->count && text_after(names->start[which], "/**") &&
	       ends(names->start[which] + 3);
}

/* It goes back only to the last *, so no name takes more than quadratic time. */
static bool name_matches(const char *pattern, const char *name)
{
	const char *after_star = NULL, *retry = NULL;

	while (!ends(name)) {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = name;
		} else if (*pattern == '?' || *pattern == *name) {
			pattern++;
			name++;
		} else if (after_star) {
			pattern = after_star;
			name = ++retry;
		} else {
			return false;
		}
	}
	return ends(pattern + strspn(pattern, "*"));
}

static uint64_t skip_empty(const struct names *names, uint64_t progress)
{
	for (size_t i = 0; i < names->count; i++)
		if (progress & BIT(i) && is_any_depth(names, i))
			progress |= BIT(i + 1);
	return progress & BIT(names->count) ? BIT(names->count) : progress;
}

static uint64_t walk(const struct names *names, const char *path)
{
	uint64_t progress = skip_empty(names, BIT(0));

	for (; path[0] && path[1] && progress && progress != BIT(names->count);
	     path = strchrnul(path + 1, '/')) {
		uint64_t next = 0;

		for (size_t i = 0; i < names->count; i++)
			if (progress & BIT(i) && name_matches(names->start[i] + 1, path + 1))
				next |= is_any_depth(names, i) ? BIT(i) : BIT(i + 1);
		progress = skip_empty(names, next);
	}
	return progress;
}

bool pattern_fits(const char *pattern)
{
	const struct names names = split(pattern);

	return !names.start[names.count][0];
}

bool pattern_is_plain(const char *pattern)
{
	return !strpbrk(pattern, "*?");
}

size_t pattern_stem(const char *pattern)
{
	size_t length = strcspn(pattern, "*?");

	while (length && pattern[length] && pattern[length] != '/')
		length--;
	return length;
}

uint64_t pattern_progress(const char *pattern, const char *path)
{
	const struct names names = split(pattern);

	return walk(&names, path);
}

bool pattern_covers(const char *pattern, const char *path)
{
	const struct names names = split(pattern);

	return walk(&names, path) == BIT(names.count);
}

bool pattern_ends_in(const char *pattern, const char *dir)
{
	const struct names names = split(pattern);

	return names.count && walk(&names, dir) & BIT(names.count - 1);
}

void pattern_move(const char *pattern, const char *from, const char *to, struct strings *moved)
{
	const struct names names = split(pattern);
	const uint64_t progress = walk(&names, from);

	for (size_t i = 0; i <= names.count; i++)
		if (progress & BIT(i) &&
		    !(i && progress & BIT(i - 1) && is_any_depth(&names, i - 1)))
			strings_take(moved, xformat("%s%s", to[1] || i == names.count ? to : "",
						    names.start[i]));
}
