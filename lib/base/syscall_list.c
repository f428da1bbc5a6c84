#include "lib/base/syscall_list.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/string_list.h"

/* Adds the first of "NAME|NAME..." that this architecture has. */
static int add_first(const char *word, struct syscall_set *set, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };

	text_split(word, "|", &names);
	for (size_t i = 0; i < names.count; i++) {
		const int number = syscall_number(names.item[i]);

		if (syscall_is_forbidden(names.item[i]))
			return fail(err, "no list can allow %s", names.item[i]);
		if (number >= 0) {
			set->has[number] = true;
			break;
		}
		if (syscall_check_name(names.item[i], err) < 0)
			return -1;
	}
	return 0;
}

static int load(shipped_reader *shipped, const char *name, bool may_include,
		struct syscall_set *set, struct error *err)
{
	AUTO_FREE char *path = xformat("syscalls/%s.list", name);
	AUTO_FREE char *text = shipped(path);
	AUTO_STRINGS struct strings words = { 0 };

	if (!text)
		return fail_errno(err, "read " DATADIR "/%s", path);
	text_words(text, &words);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.item[i];

		if ((word[0] == '@' && may_include ? load(shipped, word + 1, false, set, err)
						   : add_first(word, set, err)) < 0)
			return fail_within(err, DATADIR "/%s", path);
	}
	return 0;
}

int syscall_list_load(shipped_reader *shipped, const char *name, struct syscall_set *set,
		      struct error *err)
{
	return load(shipped, name, true, set, err);
}
