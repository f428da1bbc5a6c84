#include "lib/grant.h"

#include <inttypes.h>
#include <strings.h>

#include "lib/cleanup.h"
#include "lib/ini.h"
#include "lib/net_policy.h"
#include "lib/path.h"
#include "lib/quantity.h"
#include "lib/share.h"
#include "lib/syscalls.h"
#include "lib/text.h"

#define BLANKS " \t"

/* A grant's subject is written, and checked, as a value of one of these keys. */
static const struct kind {
	const char *name;
	enum grant_kind kind;
	enum key_id key;
} kinds[] = {
	{ "read", GRANT_READ, KEY_READ },      { "write", GRANT_WRITE, KEY_WRITE },
	{ "net", GRANT_NET, KEY_ALLOW },       { "syscall", GRANT_SYSCALL, KEY_ALLOW_SYSCALLS },
	{ "memory", GRANT_LIMIT, KEY_MEMORY }, { "swap", GRANT_LIMIT, KEY_SWAP },
	{ "cpu", GRANT_LIMIT, KEY_CPU },       { "tasks", GRANT_LIMIT, KEY_TASKS },
	{ "io", GRANT_LIMIT, KEY_IO },	       { "bandwidth", GRANT_LIMIT, KEY_BANDWIDTH },
};

static const struct kind *find_kind(const char *text, struct error *err)
{
	const size_t length = strcspn(text, ":");

	for (size_t i = 0; text[length] && i < COUNT(kinds); i++)
		if (strlen(kinds[i].name) == length &&
		    strncasecmp(text, kinds[i].name, length) == 0)
			return &kinds[i];
	fail(err,
	     "\"%.60s\" is not a grant; write read:PATH, write:PATH, net:NAME:PORT, syscall:NAME, "
	     "or memory, swap, cpu, tasks, io or bandwidth, as in memory:8G",
	     text);
	return NULL;
}

/* A size is shown rounded, unless the text would then stand for another. */
static char *format_exactly(const struct value *value)
{
	char *text = value_format(value);
	struct value again = { 0 };
	struct error ignored;

	if (key_parse(value->key, text, &again, &ignored) == 0 && again.number == value->number)
		return text;
	free(text);
	return xformat("%" PRIu64 "B", value->number);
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
	const int parsed = key_parse(&keys[kind->key], subject, &value, err);
	AUTO_FREE char *normal = value.text;
	if (parsed < 0)
		return -1;
	if (value.number == UNLIMITED)
		return fail(err, "a grant cannot be unlimited; name an amount");
	if (!normal)
		normal = format_exactly(&value);
	*grant = (struct grant){ kind->kind, xformat("%s:%s", kind->name, normal),
				 .limit = kind->key, .number = value.number };
	grant->subject = strchr(grant->text, ':') + 1;
	if (kind->kind == GRANT_NET && net_rule_parse(normal, EFFECT_ALLOW, &rule, err) == 0)
		net_rules_add(&grant->rules, &rule);
	if (kind->kind == GRANT_SYSCALL)
		grant->number = (uint64_t)syscall_number(normal);
	return 0;
}

int grant_expand(struct grant *grant, const char *dir, struct error *err)
{
	if (grant->kind != GRANT_NET || grant->rules.count)
		return 0;
	return net_rules_add_text(&grant->rules, grant->subject, EFFECT_ALLOW, dir, err);
}

void grant_free(struct grant *grant)
{
	free(grant->text);
	net_rules_free(&grant->rules);
	*grant = (struct grant){ 0 };
}

static size_t count_covered(const struct net_rules *wide, const struct net_rules *narrow)
{
	size_t covered = 0;

	for (size_t i = 0; i < narrow->count; i++) {
		bool found = false;

		for (size_t j = 0; j < wide->count; j++)
			found = found || net_rule_covers(&wide->item[j], &narrow->item[i]);
		covered += found;
	}
	return covered;
}

bool grant_covers(const struct grant *wide, const struct grant *narrow)
{
	if (wide->kind != narrow->kind &&
	    !(wide->kind == GRANT_WRITE && narrow->kind == GRANT_READ))
		return false;
	if (grant_is_path(wide))
		return path_within(narrow->subject, wide->subject);
	if (wide->kind == GRANT_NET)
		return narrow->rules.count &&
		       count_covered(&wide->rules, &narrow->rules) == narrow->rules.count;
	if (wide->kind == GRANT_LIMIT)
		return wide->limit == narrow->limit && narrow->number <= wide->number;
	return text_equal(wide->text, narrow->text);
}

/* Of two grants that one ceiling covers: whether they have anything in common. */
static bool overlap(const struct grant *a, const struct grant *b)
{
	if (grant_is_path(a))
		return paths_overlap(a->subject, b->subject);
	for (size_t i = 0; i < a->rules.count; i++)
		for (size_t j = 0; j < b->rules.count; j++)
			if (net_rules_meet(&a->rules.item[i], &b->rules.item[j]))
				return true;
	return a->kind != GRANT_NET;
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

int ceilings_resolve(const struct policy *policy, const char *dir, struct ceilings *ceilings,
		     struct error *err)
{
	const struct setting *setting = &policy->settings[KEY_MAY_REQUEST];

	ceilings->item = xcalloc(setting->count, sizeof(*ceilings->item));
	for (size_t i = 0; i < setting->count; i++) {
		const struct value *value = setting->values[i];
		struct ceiling *ceiling = &ceilings->item[ceilings->count++];
		AUTO_FREE char *written =
			xstrndup(value->text, (size_t)(strrchr(value->text, ' ') - value->text));
		AUTO_FREE char *bare = ini_unquote(written);

		*ceiling = (struct ceiling){ .asks = value->number, .value = value };
		if (grant_parse(bare, &ceiling->grant, err) < 0 ||
		    grant_expand(&ceiling->grant, dir, err) < 0)
			return fail_at(err, &value->origin);
	}
	return 0;
}

void ceilings_free(struct ceilings *ceilings)
{
	for (size_t i = 0; i < ceilings->count; i++)
		grant_free(&ceilings->item[i].grant);
	free(ceilings->item);
	*ceilings = (struct ceilings){ 0 };
}

/* Whether `inner` sets a part of `outer` apart. For hosts, any part that is narrower will do. */
static bool carves(const struct grant *inner, const struct grant *outer)
{
	return inner->kind == GRANT_NET && outer->kind == GRANT_NET
		       ? !grant_covers(inner, outer) || grant_covers(outer, inner)
		       : grant_covers(outer, inner);
}

static bool is_free(const struct ceilings *ceilings, const struct ceiling *free,
		    const struct grant *grant)
{
	for (size_t i = 0; i < ceilings->count; i++) {
		const struct ceiling *other = &ceilings->item[i];

		if (other->asks && carves(&other->grant, &free->grant) &&
		    overlap(&other->grant, grant))
			return false;
	}
	return !free->asks;
}

const struct ceiling *ceilings_judge(const struct ceilings *ceilings, const struct grant *grant,
				     bool *asks)
{
	const struct ceiling *found = NULL;

	*asks = true;
	for (size_t i = 0; *asks && i < ceilings->count; i++) {
		if (grant_covers(&ceilings->item[i].grant, grant)) {
			found = &ceilings->item[i];
			*asks = !is_free(ceilings, found, grant);
		}
	}
	return found;
}

bool ceilings_have(const struct ceilings *ceilings, enum grant_kind kind)
{
	for (size_t i = 0; i < ceilings->count; i++)
		if (ceilings->item[i].grant.kind == kind)
			return true;
	return false;
}
