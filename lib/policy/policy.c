#include "lib/policy/policy.h"

#include <linux/capability.h>
#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/variables.h"

/* All that `capabilities` can name. The init needs four of them, and package managers the rest. */
#define SUDO_CAPABILITIES                                                                          \
	(1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_FSETID |          \
	 1U << CAP_KILL | 1U << CAP_SETGID | 1U << CAP_SETUID | 1U << CAP_NET_BIND_SERVICE)

struct gift {
	struct gift *next;
	struct value value;
	char *file;
};

static void put(struct setting *setting, const struct value *value)
{
	setting->values = xgrow(setting->values, setting->count, sizeof(struct value *));
	setting->values[setting->count++] = value;
}

static bool same_subject(const struct origin *a, const struct origin *b)
{
	return a->file && b->file && a->kind == b->kind && text_equal(a->section, b->section);
}

/* Groups have no order, so the outcome may not depend on which of two applies first. */
static bool rival_groups(const struct value *a, const struct value *b)
{
	return a && a->origin.file && a->origin.kind == SECTION_GROUP &&
	       b->origin.kind == SECTION_GROUP && !same_subject(&a->origin, &b->origin);
}

static int disagree(const struct value *earlier, const struct value *later, struct error *err)
{
	AUTO_FREE char *first = origin_header(&earlier->origin);
	AUTO_FREE char *second = origin_header(&later->origin);

	fail(err, "%s in %s disagrees with %s in %s at %s:%u; make them agree, or keep one",
	     later->key->name, second, earlier->key->name, first, earlier->origin.file,
	     earlier->origin.line);
	return fail_at(err, &later->origin);
}

static bool same_item(const struct value *a, const struct value *b)
{
	if (!a->key->by_line || a->key->place == ONLY_CREDENTIAL)
		return value_equal(a, b);

	const size_t subject = a->key->variables ? variable_name_length(a->text)
						 : (size_t)(strrchr(a->text, ' ') - a->text);
	return strncmp(a->text, b->text, subject + 1) == 0;
}

/* Whether neither of two entries can be said to come later. */
static bool are_peers(const struct value *a, const struct value *b)
{
	return rival_groups(a, b) ||
	       (same_subject(&a->origin, &b->origin) && a->origin.file == b->origin.file);
}

static const struct value **find_item(const struct setting *setting, const struct value *value)
{
	for (size_t i = 0; i < setting->count; i++)
		if (same_item(setting->values[i], value))
			return &setting->values[i];
	return NULL;
}

/* A path named by both `read` and `write` goes to the later section. */
static int displace(struct setting *other, const struct value *value, struct error *err)
{
	const struct value **same = find_item(other, value);

	if (!same)
		return 0;
	if (are_peers(*same, value))
		return disagree(*same, value, err);
	*same = other->values[--other->count];
	return 0;
}

static int apply_item(struct policy *policy, const struct value *value, struct error *err)
{
	const ptrdiff_t id = value->key - keys;
	struct setting *setting = &policy->settings[id];

	if (!value->text) {
		for (size_t i = 0; i < setting->count; i++)
			if (rival_groups(setting->values[i], value))
				return disagree(setting->values[i], value, err);
		setting->count = 0;
		setting->cleared = value;
		return 0;
	}
	if (rival_groups(setting->cleared, value))
		return disagree(setting->cleared, value, err);
	if ((id == KEY_READ || id == KEY_WRITE) &&
	    displace(&policy->settings[id == KEY_READ ? KEY_WRITE : KEY_READ], value, err) < 0)
		return -1;

	const struct value **same = find_item(setting, value);
	if (same && !value_equal(*same, value) && are_peers(*same, value))
		return disagree(*same, value, err);
	if (same) {
		*same = value;
	} else if (setting->count < POLICY_LIST_MAX) {
		put(setting, value);
	} else {
		fail(err, "%s has more than %d entries; name fewer", value->key->name,
		     POLICY_LIST_MAX);
		return fail_at(err, &value->origin);
	}
	return 0;
}

/* Applies all the sections with one header: either what chooses a profile, or all but that. */
static int apply_subject(const struct config *config, enum section_kind kind, const char *name,
			 bool choosing, struct policy *policy, struct error *err)
{
	const struct value *last[KEY_COUNT] = { 0 };
	size_t count;
	const struct section *sections = config_find(config, kind, name, &count);

	if (sections_check(sections, count, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < sections[i].count; j++) {
			const struct value *value = &sections[i].values[j];
			const ptrdiff_t id = value->key - keys;

			if (id == KEY_INHERIT ||
			    (id == KEY_PROFILE || id == KEY_OWNERS_GROUP) != choosing ||
			    (policy->of_tool && value->key->tools != FOR_TOOLS))
				continue;
			if (!value->key->list)
				last[id] = value;
			else if (apply_item(policy, value, err) < 0)
				return -1;
		}
	}
	for (size_t id = 0; id < KEY_COUNT; id++) {
		if (!last[id])
			continue;
		if (!policy->settings[id].count)
			put(&policy->settings[id], last[id]);

		const struct value **current = policy->settings[id].values;
		if (rival_groups(*current, last[id]) && !value_equal(*current, last[id]))
			return disagree(*current, last[id], err);
		*current = last[id];
	}
	return 0;
}

/* config_finish() has bounded the depth of a profile that has no mistake. */
static int apply_chain(const struct config *config, const char *profile, struct policy *policy,
		       struct error *err)
{
	const struct value *parent = config_parent(config, profile);
	size_t count;
	const struct section *sections = config_find(config, SECTION_PROFILE, profile, &count);

	if (sections_check(sections, count, err) < 0)
		return -1;
	if (parent && apply_chain(config, parent->text, policy, err) < 0)
		return -1;
	return apply_subject(config, SECTION_PROFILE, profile, false, policy, err);
}

static int apply_all(const struct config *config, const char *account, const struct strings *groups,
		     bool choosing, struct policy *policy, struct error *err)
{
	const struct value *chosen = policy_value(policy, KEY_PROFILE);

	if (apply_subject(config, SECTION_DEFAULTS, "", choosing, policy, err) < 0)
		return -1;
	if (!choosing && chosen->origin.file && apply_chain(config, chosen->text, policy, err) < 0)
		return -1;
	for (size_t i = 0; i < groups->count; i++)
		if (apply_subject(config, SECTION_GROUP, groups->item[i], choosing, policy, err) <
		    0)
			return -1;
	return apply_subject(config, SECTION_ACCOUNT, account, choosing, policy, err);
}

static int apply_built_in(struct policy *policy, struct error *err)
{
	struct value *next = policy->built_in;

	for (size_t id = 0; id < KEY_COUNT; id++) {
		AUTO_STRINGS struct strings lines = { 0 };

		text_split(keys[id].built_in ? keys[id].built_in : "", "\n", &lines);
		for (size_t i = 0; i < lines.count; i++) {
			if (key_parse(&keys[id], lines.item[i], next, err) < 0)
				return fail_within(err, "the built-in %s", keys[id].name);
			put(&policy->settings[id], next++);
		}
	}
	return 0;
}

int policy_resolve_section(const struct config *config, const struct section *section,
			   struct policy *policy, struct error *err)
{
	return apply_subject(config, section->origin.kind, section->name, false, policy, err);
}

int policy_check_section(const struct config *config, const struct section *section,
			 struct error *err)
{
	AUTO_POLICY struct policy policy = { 0 };

	return apply_built_in(&policy, err) < 0
		       ? -1
		       : policy_resolve_section(config, section, &policy, err);
}

/* The most that one jail can come to have. */
static uint64_t most_for_a_jail(const struct policy *policy, enum key_id id)
{
	const struct setting *ceilings = &policy->settings[KEY_MAY_REQUEST];
	uint64_t most = policy_number(policy, id);

	for (size_t i = 0; i < ceilings->count; i++) {
		const char *text = ceilings->values[i]->text;
		AUTO_FREE char *written = xstrndup(text, strcspn(text, " "));
		AUTO_GRANT struct grant grant = { 0 };
		struct error ignored;

		if (text_after(text, keys[id].name) && grant_parse(written, &grant, &ignored) == 0)
			most = MAX(most, grant.number);
	}
	return most;
}

/*
 * Where the admin has set no limit for the account, it leaves a third of the total to the others,
 * and yet takes nothing from what the admin has given to one jail.
 */
static void fit_account_limit(struct policy *policy, enum key_id jail, enum key_id account,
			      enum key_id total)
{
	if (policy_sets(policy, account))
		return;

	struct value *limit = policy->built_in + (policy_value(policy, account) - policy->built_in);
	const uint64_t share = MIN(limit->number, policy_number(policy, total) / 3 * 2);
	limit->number = MAX(share, most_for_a_jail(policy, jail));
}

static void fit_account_limits(struct policy *policy)
{
	fit_account_limit(policy, KEY_MEMORY, KEY_ACCOUNT_MEMORY, KEY_TOTAL_MEMORY);
	fit_account_limit(policy, KEY_TASKS, KEY_ACCOUNT_TASKS, KEY_TOTAL_TASKS);
}

/* Gives a key another built-in value, unless the configuration sets it. */
static int change_built_in(struct policy *policy, enum key_id id, const char *text,
			   struct error *err)
{
	if (policy_sets(policy, id))
		return 0;

	struct value *value = policy->built_in + (policy_value(policy, id) - policy->built_in);
	free(value->text);
	*value = (struct value){ 0 };
	return key_parse(&keys[id], text, value, err);
}

/* A jail that keeps nothing in its home does not outlast its connection either. */
static int fit_lifetime(struct policy *policy, struct error *err)
{
	if (policy_number(policy, KEY_WORKSPACE) != WORKSPACE_EPHEMERAL)
		return 0;
	return change_built_in(policy, KEY_SCOPE, "connection", err) < 0
		       ? -1
		       : change_built_in(policy, KEY_LINGER, "0s", err);
}

/* An agent that an owner has added gets the profile of her group, unless its own section has one.
 */
static int choose_owners_profile(const struct config *config, struct policy *policy,
				 struct error *err)
{
	const char *group = policy_name(policy, KEY_OWNERS_GROUP);

	if (!group || policy_value(policy, KEY_PROFILE)->origin.kind == SECTION_ACCOUNT)
		return 0;
	return apply_subject(config, SECTION_OWNERS, group, true, policy, err);
}

int policy_resolve(const struct config *config, const char *account, const struct strings *groups,
		   struct policy *policy, struct error *err)
{
	if (apply_built_in(policy, err) < 0)
		return -1;
	/* The profile applies early but may be chosen late, so the choice is a pass of its own. */
	if (apply_all(config, account, groups, true, policy, err) < 0 ||
	    choose_owners_profile(config, policy, err) < 0 ||
	    apply_all(config, account, groups, false, policy, err) < 0)
		return -1;
	fit_account_limits(policy);
	return fit_lifetime(policy, err);
}

int policy_resolve_tool(const struct config *config, const struct policy *caller, const char *name,
			struct policy *policy, struct error *err)
{
	policy->of_tool = true;
	if (apply_built_in(policy, err) < 0 ||
	    apply_subject(config, SECTION_TOOL, name, true, policy, err) < 0 ||
	    apply_chain(config, policy_value(policy, KEY_PROFILE)->text, policy, err) < 0 ||
	    apply_subject(config, SECTION_TOOL, name, false, policy, err) < 0)
		return -1;
	for (size_t id = 0; id < KEY_COUNT; id++) {
		if (keys[id].tools != FROM_CALLER)
			continue;
		policy->settings[id].count = 0;
		for (size_t i = 0; i < caller->settings[id].count; i++)
			put(&policy->settings[id], caller->settings[id].values[i]);
	}
	return change_built_in(policy, KEY_WORKSPACE, "ephemeral", err) < 0
		       ? -1
		       : fit_lifetime(policy, err);
}

int policy_resolve_profile(const struct config *config, const char *name, struct policy *policy,
			   struct error *err)
{
	if (apply_built_in(policy, err) < 0 ||
	    apply_subject(config, SECTION_DEFAULTS, "", false, policy, err) < 0)
		return -1;
	return apply_chain(config, name, policy, err) < 0 ? -1 : fit_lifetime(policy, err);
}

int policy_resolve_owners(const struct config *config, const char *group, struct policy *policy,
			  struct error *err)
{
	if (apply_built_in(policy, err) < 0 ||
	    apply_subject(config, SECTION_DEFAULTS, "", true, policy, err) < 0 ||
	    apply_subject(config, SECTION_OWNERS, group, true, policy, err) < 0)
		return -1;
	return apply_subject(config, SECTION_OWNERS, group, false, policy, err);
}

int policy_give(struct policy *policy, enum key_id id, const char *text,
		const struct origin *origin, struct error *err)
{
	struct gift *gift = xcalloc(1, sizeof(*gift));

	*gift = (struct gift){ policy->gifts, .file = xstrdup(origin->file) };
	policy->gifts = gift;
	if (key_parse(&keys[id], text, &gift->value, err) < 0)
		return -1;
	gift->value.key = &keys[id];
	gift->value.origin =
		(struct origin){ gift->file, origin->line, origin->kind, origin->section };
	if (keys[id].list)
		return apply_item(policy, &gift->value, err);
	if (gift->value.number > policy_number(policy, id))
		policy->settings[id].values[0] = &gift->value;
	fit_account_limits(policy);
	return 0;
}

void policy_free(struct policy *policy)
{
	for (struct gift *gift; (gift = policy->gifts); free(gift)) {
		policy->gifts = gift->next;
		free(gift->value.text);
		free(gift->file);
	}
	for (size_t id = 0; id < KEY_COUNT; id++) {
		free(policy->settings[id].values);
		free(policy->built_in[id].text);
	}
	memset(policy, 0, sizeof(*policy));
}

uint64_t policy_capabilities(const struct policy *policy)
{
	const struct setting *granted = &policy->settings[KEY_CAPABILITIES];
	uint64_t bits = 0;

	if (policy_number(policy, KEY_USER) == USER_SUDO)
		return SUDO_CAPABILITIES;
	for (size_t i = 0; policy_has_root(policy) && i < granted->count; i++)
		bits |= (uint64_t)1 << granted->values[i]->number;
	return bits;
}

static bool has_choice(const struct setting *setting, uint64_t choice)
{
	for (size_t i = 0; i < setting->count; i++)
		if (setting->values[i]->number == choice)
			return true;
	return false;
}

bool policy_may_lack(const struct policy *policy, enum layer layer)
{
	return has_choice(&policy->settings[KEY_OPTIONAL], layer);
}

bool policy_waives(const struct policy *policy, enum lapse lapse)
{
	return has_choice(&policy->settings[KEY_WAIVE], lapse);
}

static int by_path(const void *a, const void *b)
{
	return strcmp((*(const struct value *const *)a)->text,
		      (*(const struct value *const *)b)->text);
}

const struct value **policy_shares(const struct policy *policy, size_t *count)
{
	const struct setting *read = &policy->settings[KEY_READ];
	const struct setting *write = &policy->settings[KEY_WRITE];

	*count = read->count + write->count;

	const struct value **shares = xcalloc(*count, sizeof(struct value *));
	for (size_t i = 0; i < *count; i++)
		shares[i] = i < read->count ? read->values[i] : write->values[i - read->count];
	qsort(shares, *count, sizeof(struct value *), by_path);
	return shares;
}
