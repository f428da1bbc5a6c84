#include "lib/proto/policy_copy.h"

#include <inttypes.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/policy/value_types.h"
#include "lib/sys/strings_file.h"

/* The file is strings in threes: a key's number or one of these, a number or a name, and a text. */
enum { ITEM_HIDDEN = KEY_COUNT, ITEM_FILE, ITEM_ACCOUNT, ITEM_MEMORY, ITEM_TASKS };

static struct strings items;
static shipped_reader *source;

static void add(unsigned kind, const char *name, const char *text)
{
	strings_take(&items, format_count(kind));
	strings_add(&items, name);
	strings_add(&items, text ? text : "");
}

static void add_number(unsigned kind, uint64_t number, const char *text)
{
	AUTO_FREE char *digits = xformat("%" PRIu64, number);

	add(kind, digits, text);
}

static char *read_and_add(const char *name)
{
	char *text = source(name);

	if (text)
		add(ITEM_FILE, name, text);
	return text;
}

/* A request can name any preset. */
static int add_presets(struct error *err)
{
	AUTO_FREE char *listing = read_and_add("presets/");
	AUTO_STRINGS struct strings names = { 0 };

	if (!listing)
		return fail_errno(err, "read " DATADIR "/presets");
	text_split(listing, "\n", &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xformat("presets/%s", names.item[i]);
		AUTO_FREE char *text = read_and_add(path);

		if (!text)
			return fail_errno(err, "read " DATADIR "/%s", path);
	}
	return 0;
}

int policy_copy_pack(const struct access *access, const char *account, shipped_reader *shipped,
		     struct error *err)
{
	const struct setting *settings = access->policy->settings;
	AUTO_ACCESS struct access again = { 0 };

	source = shipped;
	/* Opening it again shows which lists it needs. */
	if (access_open(&again, access->policy, account, read_and_add, err) < 0 ||
	    add_presets(err) < 0)
		return -1;
	for (unsigned id = 0; id < KEY_COUNT; id++)
		for (size_t i = 0; !keys[id].variables && i < settings[id].count; i++)
			add_number(id, settings[id].values[i]->number,
				   settings[id].values[i]->text);
	for (size_t i = settings[KEY_HIDE].count; i < access->hidden.count; i++)
		add(ITEM_HIDDEN, "", access->hidden.item[i]);
	add(ITEM_ACCOUNT, "", account);
	add_number(ITEM_MEMORY, host_size.memory, NULL);
	add_number(ITEM_TASKS, host_size.tasks, NULL);

	const int file = strings_pack(&items);
	strings_free(&items);
	return file < 0 ? fail_errno(err, "pack the policy") : file;
}

static unsigned long kind_at(size_t i)
{
	return strtoul(items.item[i], NULL, 10);
}

char *policy_copy_read(const char *name)
{
	for (size_t i = 0; i + 2 < items.count; i += 3)
		if (kind_at(i) == ITEM_FILE && text_equal(items.item[i + 1], name))
			return xstrdup(items.item[i + 2]);
	errno = ENOENT;
	return NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the value keeps the pointer */
static void add_value(struct policy *policy, unsigned long id, uint64_t number, char *text)
{
	struct setting *setting = &policy->settings[id];
	struct value *value = xcalloc(1, sizeof(*value));

	*value = (struct value){
		&keys[id], number, text[0] ? text : NULL, { .file = "the policy" }
	};
	setting->values = xgrow(setting->values, setting->count, sizeof(struct value *));
	setting->values[setting->count++] = value;
}

struct access *policy_copy_open(int file, struct error *err)
{
	static struct policy policy;
	static struct access access;
	const char *account = NULL;

	if (strings_read(file, 0, &items) < 0) {
		fail_errno(err, "read the jail's policy");
		return NULL;
	}
	for (size_t i = 0; i + 2 < items.count; i += 3) {
		const uint64_t number = strtoull(items.item[i + 1], NULL, 10);

		if (kind_at(i) < KEY_COUNT)
			add_value(&policy, kind_at(i), number, items.item[i + 2]);
		else if (kind_at(i) == ITEM_ACCOUNT)
			account = items.item[i + 2];
		else if (kind_at(i) == ITEM_MEMORY)
			host_size.memory = number;
		else if (kind_at(i) == ITEM_TASKS)
			host_size.tasks = number;
	}
	if (!account ? fail(err, "the jail's policy is cut short")
		     : access_open(&access, &policy, account, policy_copy_read, err) < 0)
		return NULL;
	for (size_t i = 0; i + 2 < items.count; i += 3)
		if (kind_at(i) == ITEM_HIDDEN)
			strings_add(&access.hidden, items.item[i + 2]);
	return &access;
}
