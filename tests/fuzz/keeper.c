/* The keeper's cache, and its way of holding names and modes in a git tree, in memory. */
#include <git2/sys/mempack.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "libexec/keeper/cache.h"
#include "libexec/keeper/format.h"
#include "libexec/keeper/keeper.h"
#include "tests/fuzz/support/fuzz.h"

static git_repository *git;
static git_odb_backend *memory;

int fail_git(struct error *err, const char *what)
{
	return fail(err, "%s: %s", what, git_error_last() ? git_error_last()->message : "");
}

int repository_put(const char *name, const void *data, size_t length, bool durably)
{
	(void)durably;
	REQUIRE(text_equal(name, "agentjail-cache"));
	plant(REPOSITORY "/agentjail-cache", data, length);
	return 0;
}

static git_oid empty_repository(void)
{
	git_odb *objects;
	git_oid blob;

	if (!git)
		REQUIRE(git_libgit2_init() > 0 &&
			git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 0) == 0 &&
			git_odb_new(&objects) == 0 && git_mempack_new(&memory) == 0 &&
			git_odb_add_backend(objects, memory, 1) == 0 &&
			git_repository_wrap_odb(&git, objects) == 0);
	git_mempack_reset(memory);
	REQUIRE(git_blob_create_from_buffer(&blob, git, "x", 1) == 0);
	return blob;
}

static git_oid commit(const git_oid *tree_id)
{
	const git_signature who = { "bot", "bot@localhost", { 1, 0, '+' } };
	AUTO_OBJECT git_tree *tree = NULL;
	git_oid id;

	REQUIRE(git_tree_lookup(&tree, git, tree_id) == 0 &&
		git_commit_create(&id, git, NULL, &who, &who, NULL, "fuzz", tree, 0, NULL) == 0);
	return id;
}

/* Each string is a byte for the type and mode, and a name. A directory holds those that follow. */
static void make_workspace(const char *input, size_t size, struct entries *entries)
{
	static const uint32_t modes[] = { S_IFREG | 0644, S_IFREG | 0755, S_IFREG | 04600, S_IFREG,
					  S_IFLNK | 0777, S_IFDIR | 0755, S_IFDIR | 01700 };
	const git_oid blob = empty_repository();
	const char *dir = "";

	for (const char *at = input; at < input + size && entries->count < STATE_DEPTH_MAX;
	     at += strlen(at) + 1) {
		if (!at[0] || !at[1] || strchr(at + 1, '/') || text_equal(at + 1, ".") ||
		    text_equal(at + 1, ".."))
			continue;

		const uint32_t mode = modes[(unsigned char)*at % COUNT(modes)];
		AUTO_FREE char *path = xformat("%s%s%s", dir, *dir ? "/" : "", at + 1);
		if (entries_find(entries, path))
			continue;

		struct entry *entry = entries_add(entries, xstrdup(path), mode);
		entry->stamp.changed_ns = 1;
		if (S_ISDIR(mode))
			dir = entry->path;
		else
			entry->id = blob;
		entries_sort(entries);
	}
}

/* Every name that an agent can give a file can be kept, and comes back with its mode. */
static void workspace(const char *input, size_t size)
{
	const struct strings scope = { (char *[]){ ".", NULL }, 1 };
	AUTO_STRINGS struct strings scope_read = { 0 };
	AUTO_ENTRIES struct entries entries = { 0 };
	AUTO_ENTRIES struct entries read = { 0 };
	struct error err;
	git_oid tree;

	make_workspace(input, size, &entries);
	REQUIRE(tree_write(git, &entries, &scope, &tree, &err) == 0);

	const git_oid head = commit(&tree);
	REQUIRE(tree_read(git, &head, &read, &scope_read, &err) == 0);
	REQUIRE(scope_read.count == 1 && read.count == entries.count);
	for (size_t i = 0; i < read.count; i++)
		REQUIRE(text_equal(read.item[i].path, entries.item[i].path) &&
			read.item[i].mode == entries.item[i].mode);
	cache_write(&entries, &scope, &head);
	REQUIRE(cache_apply(&entries, &scope, &head));
}

/* No note can change what type a file has. */
static void notes(const char *input, size_t size)
{
	const git_oid blob = empty_repository();
	AUTO_STRINGS struct strings scope = { 0 };
	AUTO_ENTRIES struct entries read = { 0 };
	git_treebuilder *builder;
	struct error err;
	git_oid id;

	REQUIRE(git_blob_create_from_buffer(&id, git, input, size) == 0 &&
		git_treebuilder_new(&builder, git, NULL) == 0 &&
		git_treebuilder_insert(NULL, builder, "%state", &id, GIT_FILEMODE_BLOB) == 0 &&
		git_treebuilder_insert(NULL, builder, "a", &blob, GIT_FILEMODE_BLOB) == 0 &&
		git_treebuilder_write(&id, builder) == 0);
	git_treebuilder_free(builder);
	id = commit(&id);
	if (tree_read(git, &id, &read, &scope, &err) == 0)
		REQUIRE(read.count == 1 && S_ISREG(read.item[0].mode));
}

/* No cache can vouch for a file whose stamp is not to be trusted. */
static void cache(const char *input, size_t size)
{
	const struct strings scope = { (char *[]){ ".", NULL }, 1 };
	AUTO_ENTRIES struct entries entries = { 0 };

	empty_repository();
	entries_add(&entries, xstrdup("a"), S_IFREG | 0644)->stamp.changed_ns = 1;
	entries_add(&entries, xstrdup("b"), S_IFREG | 0644);
	plant(REPOSITORY "/agentjail-cache", input, size);
	cache_apply(&entries, &scope, &(git_oid){ { 0 } });
	REQUIRE(git_oid_is_zero(&entries.item[1].id));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct parser parsers[] = {
		{ 'w', workspace },
		{ 'n', notes },
		{ 'c', cache },
	};

	return dispatch(parsers, COUNT(parsers), data, size);
}
