#include "libexec/keeper/cache.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "libexec/keeper/repository.h"

#define CACHE_NAME "agentjail-cache"
#define CACHE_VERSION 2

struct header {
	uint32_t version, count;
	git_oid head, scope;
};

/* Its path follows, with a NUL. */
struct record {
	struct stamp stamp;
	git_oid id;
	uint32_t mode;
};

static struct header header_for(const struct entries *entries, const struct strings *scope,
				const git_oid *head)
{
	struct header header = { CACHE_VERSION, (uint32_t)entries->count, *head, { { 0 } } };
	AUTO_FREE char *all = xstrdup("");

	for (size_t i = 0; i < scope->count; i++)
		xappend(&all, "%s\n", scope->item[i]);
	git_odb_hash(&header.scope, all, strlen(all), GIT_OBJECT_BLOB);
	return header;
}

/* Returns how many entries are as they were. */
static size_t match(struct entries *entries, const char *at, const char *end)
{
	size_t same = 0;
	struct record record;

	for (size_t i = 0; (size_t)(end - at) > sizeof(record) &&
			   memchr(at + sizeof(record), '\0', (size_t)(end - at) - sizeof(record));
	     i++) {
		const char *path = at + sizeof(record);
		struct entry *entry = i < entries->count && text_equal(entries->item[i].path, path)
					      ? &entries->item[i]
					      : entries_find(entries, path);

		memcpy(&record, at, sizeof(record));
		at = path + strlen(path) + 1;
		/* A file that was left out has no id, and is tried again. */
		if (!entry || entry->mode != record.mode ||
		    entry_is_left_out(entry) != git_oid_is_zero(&record.id) ||
		    (!S_ISDIR(record.mode) && entry_is_kept(entry) &&
		     (!record.stamp.changed_ns ||
		      memcmp(&record.stamp, &entry->stamp, sizeof(record.stamp)) != 0)))
			continue;
		entry->id = entry_is_kept(entry) && !S_ISDIR(entry->mode) ? record.id : entry->id;
		same++;
	}
	return same;
}

bool cache_apply(struct entries *entries, const struct strings *scope, const git_oid *head)
{
	const struct header now = header_for(entries, scope, head);
	AUTO_CLOSE int file = open(REPOSITORY "/" CACHE_NAME, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0 || (size_t)status.st_size < sizeof(now))
		return false;

	char *data =
		mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
	if (data == MAP_FAILED)
		return false;

	/* With another head, someone has rewritten the history, and the objects may be gone. */
	const struct header *then = (const struct header *)data;
	const bool usable = then->version == CACHE_VERSION && git_oid_equal(&then->head, head);
	const bool unchanged =
		usable &&
		match(entries, data + sizeof(now), data + status.st_size) == entries->count &&
		memcmp(then, &now, sizeof(now)) == 0;
	munmap(data, (size_t)status.st_size);
	return unchanged;
}

/* Zero only for what is left out. */
static git_oid cached_id(const struct entry *entry)
{
	if (entry_is_left_out(entry))
		return (git_oid){ { 0 } };
	return git_oid_is_zero(&entry->id) ? (git_oid){ { 1 } } : entry->id;
}

void cache_write(const struct entries *entries, const struct strings *scope, const git_oid *head)
{
	const struct header header = header_for(entries, scope, head);
	size_t size = sizeof(header);

	for (size_t i = 0; i < entries->count; i++)
		size += sizeof(struct record) + strlen(entries->item[i].path) + 1;

	AUTO_FREE char *data = xcalloc(size, 1);
	char *at = mempcpy(data, &header, sizeof(header));
	for (const struct entry *entry = entries->item;
	     entry && entry < entries->item + entries->count; entry++)
		at = stpcpy(mempcpy(at,
				    &(struct record){ entry->stamp, cached_id(entry), entry->mode },
				    sizeof(struct record)),
			    entry->path) +
		     1;
	repository_put(CACHE_NAME, data, size, true);
}
