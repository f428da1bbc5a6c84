#include "cli/host/ranges.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/json_file.h"
#include "lib/sys/spawn.h"

#define LEDGER_FILE STATE_DIR "/ledger"
#define LEDGER_VERSION 1

static const char *const tables[] = { "/etc/subuid", "/etc/subgid" };

int ledger_read(struct ledger *ledger, struct error *err)
{
	AUTO_CLOSE int fd = open(LEDGER_FILE, O_RDONLY | O_CLOEXEC);

	*ledger = (struct ledger){ .next_base = RANGE_FIRST };
	if (fd < 0 && errno == ENOENT)
		return 0;

	AUTO_JSON json_t *stored = json_read_versioned(fd, LEDGER_FILE, LEDGER_VERSION, err);
	if (!stored)
		return -1;

	const uint64_t base = json_get_quantity(stored, "next_base");
	const uint64_t uid = json_get_quantity(stored, "last_uid");
	if (base < RANGE_FIRST || base >= UINT32_MAX || base % RANGE_SIZE || uid >= UINT32_MAX)
		return fail(err, "%s is damaged: its ids are out of range", LEDGER_FILE);
	*ledger = (struct ledger){ (uint32_t)base, (uid_t)uid };
	return 0;
}

int ledger_write(const struct ledger *ledger, struct error *err)
{
	AUTO_JSON json_t *stored =
		json_pack("{si sI sI}", "version", LEDGER_VERSION, "next_base",
			  (json_int_t)ledger->next_base, "last_uid", (json_int_t)ledger->last_uid);
	AUTO_FREE char *line = json_line(stored);

	return file_replace(LEDGER_FILE, line, 0600, err);
}

char *range_rival(const char *table, uint32_t base, const char *owner)
{
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(table, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_STRINGS struct strings fields = { 0 };
		uint64_t first, count;

		text_split(lines.item[i], ":", &fields);
		if (fields.count != 3 || !text_number(fields.item[1], &first) ||
		    !text_number(fields.item[2], &count) ||
		    (text_equal(fields.item[0], owner) && first == base && count == RANGE_SIZE))
			continue;
		if (count && first < (uint64_t)base + RANGE_SIZE &&
		    (first >= base || count > base - first))
			return xstrdup(fields.item[0]);
	}
	return NULL;
}

int range_take(struct ledger *ledger, const char *account, uint32_t *base, struct error *err)
{
	AUTO_FREE char *both = xstrdup("");

	for (size_t i = 0; i < COUNT(tables); i++) {
		AUTO_FREE char *table = file_read(AT_FDCWD, tables[i]);

		/* usermod does not make them. */
		if (!table && errno != ENOENT)
			return fail_errno(err, "read %s", tables[i]);
		if (!table && file_replace(tables[i], "", 0644, err) < 0)
			return -1;
		xappend(&both, "%s\n", table ? table : "");
	}
	while (ledger->next_base <= RANGE_LAST) {
		AUTO_FREE char *rival = range_rival(both, ledger->next_base, account);

		*base = ledger->next_base;
		ledger->next_base += RANGE_SIZE;
		if (!rival)
			return 0;
	}
	return fail(err, "no range of subordinate ids is left");
}

int range_reserve(const char *account, uint32_t base, struct error *err)
{
	AUTO_FREE char *span = xformat("%u-%u", base, base + RANGE_SIZE - 1);

	return spawn_run(
		ARGV("usermod", "--add-subuids", span, "--add-subgids", span, "--", account), NULL,
		err);
}

int range_check(const char *account, uint32_t base, struct error *err)
{
	for (size_t i = 0; i < COUNT(tables); i++) {
		AUTO_FREE char *table = file_read(AT_FDCWD, tables[i]);
		AUTO_FREE char *anyone = table ? range_rival(table, base, "") : NULL;
		AUTO_FREE char *rival = table ? range_rival(table, base, account) : NULL;

		if (rival)
			return fail(err,
				    "in %s, a range of %s overlaps that of %s; move the former",
				    tables[i], rival, account);
		if (!anyone)
			return fail(err,
				    "%s does not reserve the range of %s; add the line %s:%u:%u",
				    tables[i], account, account, base, RANGE_SIZE);
	}
	return 0;
}
