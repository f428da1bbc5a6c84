#include <stdio.h>

#include "cli/accounts/keys.h"
#include "cli/common/command.h"
#include "cli/host/agents.h"
#include "cli/host/changes.h"
#include "cli/host/jails.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/revoked_keys.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/json_output.h"
#include "lib/sys/presence.h"

/* An agent's authorized_keys. A line that is no key has a key without a fingerprint. */
struct ring {
	char *path;
	struct strings lines;
	struct public_key *keys;
};

static void ring_add(struct ring *ring, const char *line)
{
	struct error ignored;

	ring->keys = xgrow(ring->keys, ring->lines.count, sizeof(*ring->keys));
	if (key_line_counts(line))
		key_read_line(line, &ring->keys[ring->lines.count], &ignored);
	strings_add(&ring->lines, line);
}

static void ring_add_text(struct ring *ring, const char *text)
{
	AUTO_STRINGS struct strings lines = { 0 };

	text_split(text, "\r\n", &lines);
	for (size_t i = 0; i < lines.count; i++)
		ring_add(ring, lines.item[i]);
}

static void ring_free(struct ring *ring)
{
	for (size_t i = 0; i < ring->lines.count; i++)
		public_key_free(&ring->keys[i]);
	free(ring->keys);
	free(ring->path);
	strings_free(&ring->lines);
}

#define AUTO_RING __attribute__((cleanup(ring_free)))

static int ring_open(struct ring *ring, const char *name, struct error *err)
{
	struct account_record record;

	if (agent_find(name, &record, err) < 0)
		return -1;
	ring->path = agent_keys_file(name);

	AUTO_FREE char *text = file_read(AT_FDCWD, ring->path);
	if (!text)
		return fail_errno(err, "read %s", ring->path);
	ring_add_text(ring, text);
	return 0;
}

static bool is_same(const struct public_key *a, const struct public_key *b)
{
	return a->fingerprint && b->fingerprint && text_equal(a->fingerprint, b->fingerprint);
}

/* Writes all lines but those of `leaving`, which may be NULL. */
static int ring_write(const struct ring *ring, const struct public_key *leaving, struct error *err)
{
	AUTO_FREE char *text = xstrdup("");

	for (size_t i = 0; i < ring->lines.count; i++)
		if (!leaving || !is_same(&ring->keys[i], leaving))
			xappend(&text, "%s\n", ring->lines.item[i]);
	return file_replace(ring->path, text, 0644, err);
}

static int list_keys(const struct ring *ring, bool json)
{
	AUTO_JSON json_t *list = json_array();

	for (size_t i = 0; i < ring->lines.count; i++) {
		const struct public_key *key = &ring->keys[i];

		if (!key->fingerprint)
			continue;

		json_t *item = json_pack("{ss so so so}", "fingerprint", key->fingerprint, "type",
					 json_text(key->type), "comment", json_text(key->comment),
					 "options", json_text(key->options));
		if (!json)
			printf("%s  %s  %s%s%s\n", key->fingerprint, json_get_text(item, "type"),
			       json_get_text(item, "comment"), key->options[0] ? "  " : "",
			       json_get_text(item, "options"));
		json_array_append_new(list, item);
	}
	if (json)
		json_print(json_incref(list));
	return EXIT_YES;
}

/* The first line with that key, which is the one that sshd goes by, or NULL. */
static const struct public_key *ring_find(const struct ring *ring, const struct public_key *key)
{
	for (size_t i = 0; i < ring->lines.count; i++)
		if (is_same(&ring->keys[i], key))
			return &ring->keys[i];
	return NULL;
}

static void unbar_all(const struct ring *ring, const char *name)
{
	for (size_t i = 0; i < ring->lines.count; i++)
		if (ring->keys[i].fingerprint)
			key_unrevoke(name, ring->keys[i].fingerprint);
}

static int add_keys(struct ring *ring, const char *name, const char *text, struct error *err)
{
	AUTO_RING struct ring given = { 0 };
	AUTO_FREE char *news = xstrdup("");

	ring_add_text(&given, text);
	for (size_t i = 0; i < given.lines.count; i++) {
		const struct public_key *key = &given.keys[i], *known = ring_find(ring, key);

		/* New options would seem to hold, and would not. */
		if (known && !text_equal(known->options, key->options))
			return fail(err, "%s is there with other options; remove it first",
				    key->fingerprint);
		xappend(&news, known ? "%s was there already\n" : "Added %s\n", key->fingerprint);
		if (!known)
			ring_add(ring, given.lines.item[i]);
	}
	if (ring->lines.count > KEYS_MAX)
		return fail(err, "there would be more than %d keys", KEYS_MAX);
	if (ring_write(ring, NULL, err) < 0)
		return -1;
	unbar_all(&given, name);
	(void)fputs(news, stdout);
	return EXIT_YES;
}

/* For a key that is no longer in the file. */
static int end_its_jails(const char *name, const struct public_key *key, struct error *err)
{
	/* Revoke first: a login records its key, and then checks the revoked keys. */
	const int revoked = key_revoke(name, key->fingerprint, err);
	const int ended = jails_end(name, key->base64, err);

	if (revoked < 0 || ended < 0)
		return fail_within(err, "%s is removed, but run \"agentjail kill %s\"",
				   key->fingerprint, name);
	printf("Removed %s, and ended %d jail%s\n", key->fingerprint, ended, ended == 1 ? "" : "s");
	return EXIT_YES;
}

static bool ring_admits(const struct ring *ring, const struct public_key *key)
{
	const struct public_key *known = ring_find(ring, key);

	return known && text_equal(known->options, key->options);
}

/* A key with new options counts as removed and added, since its jails got in under the old ones. */
static int set_keys(const struct ring *ring, const char *name, const char *text, struct error *err)
{
	AUTO_RING struct ring wanted = { 0 };
	AUTO_FREE char *before = file_read(AT_FDCWD, ring->path);

	ring_add_text(&wanted, text);
	for (size_t i = 0; i < wanted.lines.count; i++)
		if (!ring_admits(&wanted, &wanted.keys[i]))
			return fail(err, "%s is given twice, with different options",
				    wanted.keys[i].fingerprint);
	if (before && text_equal(before, text)) {
		puts("Nothing to change");
		return EXIT_YES;
	}
	if (file_replace(ring->path, text, 0644, err) < 0)
		return -1;
	printf("Changed %s\n", ring->path);
	for (size_t i = 0; i < ring->lines.count; i++) {
		const struct public_key *key = &ring->keys[i];

		if (ring_find(ring, key) == key && !ring_admits(&wanted, key) &&
		    end_its_jails(name, key, err) < 0)
			return -1;
	}
	unbar_all(&wanted, name);
	for (size_t i = 0; i < wanted.lines.count; i++) {
		const struct public_key *key = &wanted.keys[i];

		if (ring_find(&wanted, key) == key && !ring_admits(ring, key))
			printf("Added %s\n", key->fingerprint);
	}
	return EXIT_YES;
}

/* `wanted` is a fingerprint or a comment; or else `given` holds the key itself. */
static const struct public_key *find_key(const struct ring *ring, const char *wanted,
					 const struct ring *given, struct error *err)
{
	const struct public_key *found = NULL;

	for (size_t i = 0; i < ring->lines.count; i++) {
		const struct public_key *key = &ring->keys[i];
		bool match =
			key->fingerprint && wanted[0] &&
			(text_equal(wanted, key->fingerprint) || text_equal(wanted, key->comment));

		for (size_t j = 0; j < given->lines.count; j++)
			match = match || is_same(key, &given->keys[j]);
		if (match && found && !is_same(found, key)) {
			fail(err, "%.60s names more than one key; give a fingerprint", wanted);
			return NULL;
		}
		found = match ? key : found;
	}
	if (!found)
		fail(err, "there is no key %.60s; \"agentjail key list\" shows them", wanted);
	return found;
}

static int remove_key(const struct ring *ring, const char *name, const char *wanted,
		      const char *text, struct error *err)
{
	AUTO_RING struct ring given = { 0 };

	ring_add_text(&given, text ? text : "");

	const struct public_key *key = find_key(ring, wanted, &given, err);
	return !key || ring_write(ring, key, err) < 0 ? -1 : end_its_jails(name, key, err);
}

static int key(const struct arguments *arguments, struct error *err)
{
	const char *action = arguments->operands[0], *name = arguments->operands[1];
	const char *source =
		arguments->count > 2 ? arguments->operands[2] : arguments->option[OPT_KEY];
	const bool adding = text_equal(action, "add"), listing = text_equal(action, "list");
	const bool setting = text_equal(action, "set");
	AUTO_RING struct ring ring = { 0 };

	if (!adding && !listing && !setting && !text_equal(action, "remove"))
		return usage_error(arguments->command, "choose add, list, remove or set");
	if (listing ? source != NULL
		    : !source || (arguments->count > 2 && arguments->option[OPT_KEY]))
		return usage_error(arguments->command,
				   listing ? "too many arguments" : "name one key");

	/* Read before the lock is taken, since stdin may be a person typing. */
	const bool is_key = source && (adding || setting || keys_are_in(source));
	AUTO_FREE char *text = is_key ? keys_read(source, err) : NULL;
	AUTO_CLOSE int lock = is_key && !text ? -1 : changes_begin(err);
	if (lock < 0 || ring_open(&ring, name, err) < 0)
		return -1;
	if ((adding || setting) && keys_check_accepted(text, name, err) < 0)
		return -1;
	if (listing)
		return list_keys(&ring, arguments->option[OPT_JSON]);
	if (setting)
		return set_keys(&ring, name, text, err);
	return adding ? add_keys(&ring, name, text, err)
		      : remove_key(&ring, name, source, text, err);
}

const struct command_spec key_command = {
	.name = "key",
	.synopsis = "add NAME FILE | list [--json] NAME | remove NAME KEY | set NAME FILE",
	.summary = "Add, list, remove or set an agent's public keys",
	.help = "FILE has public keys, one a line as in authorized_keys; \"-\" reads stdin.\n"
		"KEY is a fingerprint, a comment, or such a file. \"set\" leaves just the keys of "
		"FILE,\n"
		"or no key for \"none\". Removing a key ends every jail that it has logged in "
		"to.\n\n"
		"  --key  May stand before FILE or KEY, as for \"agentjail add\".\n",
	.options = TAKES(OPT_JSON) | TAKES(OPT_KEY),
	.least = 2,
	.most = 3,
	.needs_root = true,
	.logged = true,
	.run = key,
};
