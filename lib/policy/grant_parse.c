#include "lib/policy/grant_parse.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/syscall_names.h"
#include "lib/policy/ini.h"
#include "lib/policy/net_rule_parse.h"
#include "lib/policy/value_types.h"

#define BLANKS " \t"

/* A grant's subject is written, and checked, as a value of the key with that number. */
static const struct kind {
	enum grant_kind kind;
	enum key_id id;
	struct key key;
} kinds[] = {
	{ GRANT_READ, KEY_READ, { "read", .type = &read_type } },
	{ GRANT_WRITE, KEY_WRITE, { "write", .type = &write_type } },
	{ GRANT_NET, KEY_ALLOW, { "net", .type = &allow_type } },
	{ GRANT_SYSCALL, KEY_ALLOW_SYSCALLS, { "syscall", .type = &allowed_call_type } },
	{ GRANT_LIMIT, KEY_MEMORY, { "memory", &memory_type, .least = LEAST_MEMORY } },
	{ GRANT_LIMIT, KEY_SWAP, { "swap", &memory_type, .least = 0 } },
	{ GRANT_LIMIT, KEY_CPU, { "cpu", &cpu_type, .least = 1 } },
	{ GRANT_LIMIT, KEY_TASKS, { "tasks", &count_type, .least = LEAST_TASKS } },
	{ GRANT_LIMIT, KEY_IO, { "io", &rate_type, .least = LEAST_IO } },
	{ GRANT_LIMIT, KEY_BANDWIDTH, { "bandwidth", &rate_type, .least = LEAST_BANDWIDTH } },
};

static const struct kind *find_kind(const char *text, struct error *err)
{
	const size_t length = strcspn(text, ":");

	for (size_t i = 0; text[length] && i < COUNT(kinds); i++)
		if (strlen(kinds[i].key.name) == length &&
		    strncasecmp(text, kinds[i].key.name, length) == 0)
			return &kinds[i];
	fail(err,
	     "\"%.60s\" is not a grant; write read:PATH, write:PATH, net:NAME:PORT, syscall:NAME, "
	     "or memory, swap, cpu, tasks, io or bandwidth, as in memory:8G",
	     text);
	return NULL;
}

static const struct kind *kind_of(enum key_id id)
{
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (kinds[i].id == id)
			return &kinds[i];
	return NULL;
}

const char *grant_kind_name(enum grant_kind kind, enum key_id id)
{
	return kind_of(id) && kind_of(id)->kind == kind ? kind_of(id)->key.name : NULL;
}

static bool stands_for(const struct key *key, const char *text, uint64_t number)
{
	struct value value = { 0 };
	struct error ignored;

	return key_parse(key, text, &value, &ignored) == 0 && value.number == number;
}

/* A size is shown rounded, unless the text would then stand for another. */
char *grant_format_amount(enum key_id id, uint64_t number)
{
	const struct key *key = &kind_of(id)->key;
	AUTO_FREE char *rounded = key->type->format(number);
	AUTO_FREE char *exact = xformat("%" PRIu64 "B", number);

	if (stands_for(key, rounded, number))
		return xstrdup(rounded);
	return stands_for(key, exact, number) ? xstrdup(exact) : NULL;
}

int grant_parse(const char *text, struct grant *grant, struct error *err)
{
	struct value value = { 0 };
	struct net_rule rule;

	*grant = (struct grant){ 0 };
	if (!text_is_printable(text))
		return fail(err, "a grant may have only printable characters");

	const struct kind *kind = find_kind(text, err);
	if (!kind)
		return -1;

	AUTO_FREE char *subject = ini_unquote(strchr(text, ':') + 1);
	const int parsed = key_parse(&kind->key, subject, &value, err);
	AUTO_FREE char *normal = value.text;
	if (parsed < 0)
		return -1;
	if (value.number == UNLIMITED)
		return fail(err, "a grant cannot be unlimited; name an amount");
	if (!normal)
		normal = grant_format_amount(kind->id, value.number);
	*grant = (struct grant){ kind->kind, kind->id, xformat("%s:%s", kind->key.name, normal),
				 .number = value.number };
	grant->subject = strchr(grant->text, ':') + 1;
	if (kind->kind == GRANT_NET && net_rule_parse(normal, EFFECT_ALLOW, &rule, err) == 0)
		net_rules_add(&grant->rules, &rule);
	if (kind->kind == GRANT_SYSCALL)
		grant->number = (uint64_t)syscall_number(normal);
	return 0;
}

int parse_ceiling(const char *text, struct value *value, struct error *err)
{
	AUTO_GRANT struct grant grant = { 0 };
	size_t end = strlen(text);

	while (end && !strchr(BLANKS, text[end - 1]))
		end--;

	const bool asks = strcasecmp(text + end, "ask") == 0;
	if (!end || (!asks && strcasecmp(text + end, "auto") != 0))
		return fail(err, "write GRANT auto or GRANT ask, one a line");
	while (end && strchr(BLANKS, text[end - 1]))
		end--;

	AUTO_FREE char *written = xstrndup(text, end);
	AUTO_FREE char *bare = ini_unquote(written);
	if (strpbrk(written, BLANKS ",") && !strpbrk(written, "\"'") && strchr(written, '/'))
		return fail(err, "write one GRANT a line, and put a path with spaces in quotes");
	if (grant_parse(bare, &grant, err) < 0)
		return -1;
	value->text = xformat(strpbrk(grant.text, BLANKS ",") ? "\"%s\" %s" : "%s %s", grant.text,
			      asks ? "ask" : "auto");
	value->number = asks;
	return 0;
}
