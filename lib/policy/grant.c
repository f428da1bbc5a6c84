#include "lib/policy/grant.h"

#include <stdlib.h>

#include "lib/base/path.h"
#include "lib/base/text.h"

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
