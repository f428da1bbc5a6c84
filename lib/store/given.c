#include "lib/store/given.h"

#include <fcntl.h>
#include <time.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/path.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/owners.h"
#include "lib/store/audit.h"
#include "lib/store/owner.h"
#include "lib/store/share.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/installed.h"
#include "lib/sys/json_file.h"
#include "lib/sys/lock.h"

#define GIVEN_VERSION 1

static char *given_path(const char *account)
{
	return xformat("%s/%s", GIVEN_DIR, account);
}

json_t *given_read(const char *account, struct error *err)
{
	AUTO_FREE char *path = given_path(account);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return json_array();

	AUTO_JSON json_t *stored = json_read_versioned(fd, path, GIVEN_VERSION, err);
	json_t *entries = json_object_get(stored, "grants");
	if (stored && !json_is_array(entries))
		fail(err, "%s is damaged", path);
	return json_is_array(entries) ? json_incref(entries) : NULL;
}

int given_lock(struct error *err)
{
	return dir_ensure(GIVEN_DIR, 0711, err) < 0 ? -1 : file_lock(GIVEN_DIR "/.lock", err);
}

bool given_has_expired(const json_t *entry)
{
	return json_get_quantity(entry, "until") <= (uint64_t)time(NULL);
}

void given_end(const char *account, json_t *entries, size_t index, const char *reason)
{
	const json_t *entry = json_array_get(entries, index);

	audit("grant_end", account, NULL,
	      json_pack("{ss so ss}", "id", json_get_text(entry, "id"), "grant",
			json_text(json_get_text(entry, "grant")), "reason", reason),
	      NULL);
	json_array_remove(entries, index);
}

int given_write(const char *account, const json_t *entries, struct error *err)
{
	AUTO_FREE char *path = given_path(account);
	AUTO_JSON json_t *left = json_deep_copy(entries);

	for (size_t i = json_array_size(left); i--;)
		if (given_has_expired(json_array_get(left, i)))
			given_end(account, left, i, "expired");
	if (!json_array_size(left))
		return file_remove(path, err);

	AUTO_JSON json_t *stored = json_pack("{si sO}", "version", GIVEN_VERSION, "grants", left);
	AUTO_FREE char *line = json_line(stored);
	return file_replace(path, line, 0600, err);
}

static int check_giver(const struct config *config, const char *account, const char *name,
		       const struct grant *grant, struct error *err)
{
	AUTO_ACCOUNT struct account person = { 0 };

	if (owner_lookup(name, &person, err) < 0)
		return -1;
	if (!owner_has(config, &person, account))
		return fail(err, "%s does not own %s", name, account);
	if (owners_may_give(config, &person.groups, grant, installed_read, err) < 0)
		return -1;
	return owner_check_reach(&person, grant, err);
}

int given_check(const struct config *config, const char *account, const json_t *entry,
		struct error *err)
{
	AUTO_GRANT struct grant grant = { 0 };

	if (given_has_expired(entry))
		return fail(err, "its time is up");
	if (grant_parse(json_get_text(entry, "grant"), &grant, err) < 0 ||
	    grant_expand(&grant, installed_read, err) < 0)
		return -1;
	if (!json_is_false(json_object_get(entry, "owner")) &&
	    check_giver(config, account, json_get_text(entry, "by"), &grant, err) < 0)
		return -1;
	if (!grant_is_path(&grant))
		return 0;

	AUTO_CLOSE int share = share_open(grant.subject, grant.kind == GRANT_WRITE, account, err);
	return share < 0 ? -1 : 0;
}

/* As a share, it would make that path read-only. */
static bool is_writable_already(const struct policy *policy, const struct grant *grant)
{
	const struct setting *write = &policy->settings[KEY_WRITE];

	for (size_t i = 0; grant->kind == GRANT_READ && i < write->count; i++)
		if (path_within(grant->subject, write->values[i]->text))
			return true;
	return false;
}

int given_apply(const struct config *config, const char *account, const json_t *entries,
		struct policy *policy, struct error *err)
{
	AUTO_FREE char *path = given_path(account);
	const size_t count = json_array_size(entries);

	/* In two rounds, with reading last. */
	for (size_t i = 0; i < 2 * count; i++) {
		const size_t index = i < count ? i : i - count;
		const json_t *entry = json_array_get(entries, index);
		const uint64_t until = json_get_quantity(entry, "until");
		const struct origin origin = { path, (unsigned)index + 1, SECTION_ACCOUNT,
					       account };
		AUTO_GRANT struct grant grant = { 0 };
		struct error lapsed;

		if (grant_parse(json_get_text(entry, "grant"), &grant, &lapsed) < 0 ||
		    (grant.kind == GRANT_READ) != (i >= count) ||
		    is_writable_already(policy, &grant) ||
		    given_check(config, account, entry, &lapsed) < 0)
			continue;
		if (policy_give(policy, grant.limit, grant.subject, &origin, err) < 0)
			return -1;
		if (until != UNLIMITED && (!policy->given_until || until < policy->given_until))
			policy->given_until = until;
	}
	return 0;
}
