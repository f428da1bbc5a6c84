#include "lib/policy/owners.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/access.h"
#include "lib/policy/grant_parse.h"

bool owner_names(const char *owner, const char *person, const struct strings *groups)
{
	return owner[0] == '%'
		       ? text_among(owner + 1, (const char *const *)groups->item, groups->count)
		       : text_equal(owner, person);
}

void owners_groups(const struct config *config, const struct strings *groups, struct strings *found)
{
	for (size_t i = 0, count; i < groups->count; i++)
		if (config_find(config, SECTION_OWNERS, groups->item[i], &count))
			strings_add(found, groups->item[i]);
	strings_sort(found);
}

static bool is_covered(const struct setting *may_give, const struct grant *grant,
		       shipped_reader *shipped)
{
	bool covered = false;

	for (size_t i = 0; !covered && i < may_give->count; i++) {
		AUTO_GRANT struct grant ceiling = { 0 };
		struct error ignored;

		covered = grant_parse(may_give->values[i]->text, &ceiling, &ignored) == 0 &&
			  grant_expand(&ceiling, shipped, &ignored) == 0 &&
			  grant_covers(&ceiling, grant);
	}
	return covered;
}

int owners_may_give(const struct config *config, const struct strings *groups,
		    const struct grant *grant, shipped_reader *shipped, struct error *err)
{
	AUTO_STRINGS struct strings hers = { 0 };

	owners_groups(config, groups, &hers);
	for (size_t i = 0; i < hers.count; i++) {
		AUTO_POLICY struct policy terms = { 0 };

		if (policy_resolve_owners(config, hers.item[i], &terms, err) < 0)
			return -1;
		if (is_covered(&terms.settings[KEY_MAY_GIVE], grant, shipped))
			return 0;
	}

	const char *quote = strpbrk(grant->text, " ,") ? "\"" : "";
	return fail(err,
		    "that is more than you may give; an admin can add to [owners %s]: may_give = "
		    "%s%.300s%s",
		    hers.count ? hers.item[0] : "GROUP", quote, grant->text, quote);
}

void owners_list(const struct config *config, struct strings *owners)
{
	for (size_t i = 0; i < config->count; i++) {
		const struct section *section = &config->sections[i];
		const char *owner = NULL;
		bool by_group = false;

		for (size_t j = 0; j < section->count; j++) {
			const struct value *value = &section->values[j];

			if (value->key == &keys[KEY_OWNER])
				owner = value->number ? value->text : NULL;
			if (value->key == &keys[KEY_OWNERS_GROUP])
				by_group = value->number;
		}
		if (section->origin.kind == SECTION_OWNERS)
			strings_take(owners, xformat("%%%s", section->name));
		else if (owner && !by_group)
			strings_add(owners, owner);
	}
	strings_sort(owners);
}
