#include "lib/policy/config.h"

#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/guess.h"
#include "lib/base/letters.h"
#include "lib/base/text.h"
#include "lib/policy/ini.h"
#include "lib/policy/keys.h"
#include "lib/policy/owner_values.h"
#include "lib/policy/value_types.h"

static const char *const kind_names[] = {
	[SECTION_DEFAULTS] = "defaults", [SECTION_PROFILE] = "profile",
	[SECTION_GROUP] = "group",	 [SECTION_ACCOUNT] = "account",
	[SECTION_TOOL] = "tool",	 [SECTION_CREDENTIAL] = "credential",
	[SECTION_OWNERS] = "owners",
};

static const char *current_file(const struct config *config)
{
	return config->files.item[config->files.count - 1];
}

static int parse_kind(const char *word, enum section_kind *kind, struct error *err)
{
	struct guess guess = { .word = word };

	for (size_t i = 0; i < COUNT(kind_names); i++) {
		if (strcasecmp(word, kind_names[i]) == 0) {
			*kind = (enum section_kind)i;
			return 0;
		}
		guess_offer(&guess, kind_names[i]);
	}
	return fail(err, "\"%.60s\" is not a kind of section%s", word,
		    guess.hint[0] ? guess.hint
				  : "; write [defaults], [profile NAME], [group NAME], [account "
				    "NAME], [tool NAME], [credential NAME] or [owners GROUP]");
}

static int add_section(void *context, const char *header, unsigned line, struct error *err)
{
	struct config *config = context;
	AUTO_STRINGS struct strings words = { 0 };
	enum section_kind kind;

	if (ini_split(header, &words, err) < 0 ||
	    parse_kind(words.count ? words.item[0] : "", &kind, err) < 0)
		return -1;
	if (kind == SECTION_DEFAULTS && words.count != 1)
		return fail(err, "[defaults] takes no name; write it alone");
	if (kind != SECTION_DEFAULTS && (words.count != 2 || !words.item[1][0]))
		return fail(err, "write [%s NAME] with one name, in quotes if it has spaces",
			    kind_names[kind]);

	const char *name = kind == SECTION_DEFAULTS ? "" : words.item[1];
	if (strpbrk(name, "*?/"))
		return fail(err, "\"%.60s\" is not a name; write one section for each %s", name,
			    kind_names[kind]);

	/* As in sudoers and `owner`, where a group starts with one. */
	name += kind == SECTION_OWNERS && name[0] == '%';
	if (kind == SECTION_OWNERS && owner_check_name(name, err) < 0)
		return -1;
	config->sections = xgrow(config->sections, config->count, sizeof(*config->sections));

	struct section *section = &config->sections[config->count];
	section->order = config->count++;
	section->name = kind == SECTION_GROUP || kind == SECTION_ACCOUNT || kind == SECTION_OWNERS
				? xstrdup(name)
				: text_lower(name);
	section->origin = (struct origin){ current_file(config), line, kind, section->name };
	return 0;
}

static struct value *new_value(struct section *section, const struct key *key, unsigned line)
{
	section->values = xgrow(section->values, section->count, sizeof(*section->values));

	struct value *value = &section->values[section->count++];
	value->key = key;
	value->origin = section->origin;
	value->origin.line = line;
	return value;
}

/* Where no item has a space, quotes around the whole list can mean only one thing. */
static int split_list(const struct key *key, const char *text, struct strings *items,
		      struct error *err)
{
	AUTO_STRINGS struct strings quoted = { 0 };

	if (ini_split(text, key->spaced ? items : &quoted, err) < 0)
		return -1;
	for (size_t i = 0; i < quoted.count; i++)
		text_split(quoted.item[i], " \t,", items);
	return 0;
}

static int add_values(struct section *section, const struct key *key, const char *text,
		      unsigned line, struct error *err)
{
	AUTO_STRINGS struct strings items = { 0 };

	if (!key->list || (key->by_line && text[0]))
		strings_take(&items, ini_unquote(text));
	else if (split_list(key, text, &items, err) < 0)
		return -1;
	if (key->list && !text[0])
		new_value(section, key, line);
	else if (items.count == 0)
		return fail(err, "the list has only commas; leave it empty to clear it");
	for (size_t i = 0; i < items.count; i++) {
		if (key_parse(key, items.item[i], new_value(section, key, line), err) < 0) {
			free(section->values[--section->count].text);
			return -1;
		}
	}
	return 0;
}

static struct section *current_section(const struct config *config)
{
	struct section *last = config->count ? &config->sections[config->count - 1] : NULL;

	return last && last->origin.file == current_file(config) ? last : NULL;
}

static int add_pair(void *context, const char *name, const char *text, unsigned line,
		    struct error *err)
{
	struct section *section = current_section(context);
	const struct key *key = key_find(name, err);

	if (!key)
		return -1;
	if (!section)
		return fail(err, "%s comes before any section; put [defaults] above it", key->name);
	if (key_check_place(key, section->origin.kind, err) < 0)
		return -1;
	return add_values(section, key, text, line, err) < 0 ? fail_within(err, "%s", key->name)
							     : 0;
}

static bool starts_with_kind(const char *text)
{
	for (size_t i = 0; i < COUNT(kind_names); i++)
		if (strncasecmp(text, kind_names[i], strlen(kind_names[i])) == 0)
			return true;
	return false;
}

/* Such as "account bot]", "group ci:", or a header at the end of another line. */
static bool may_be_header(const char *line)
{
	const char *word = line + strspn(line, " \t(<{");

	if (line[strcspn(line, "=[]")] != '=')
		return strpbrk(line, "[]") || starts_with_kind(word);
	for (; (line = strchr(line, '[')); line++)
		if (starts_with_kind(line + 1 + strspn(line + 1, " \t")))
			return true;
	return false;
}

/* After a mistyped header, nobody knows whom the lines that follow were meant to restrict. */
static int add_mistake(void *context, const char *written, const struct error *err)
{
	struct section *section = current_section(context);

	return !section || may_be_header(written) ? -1 : section_blame(section, err);
}

int section_blame(struct section *section, const struct error *err)
{
	if (!section->mistake)
		section->mistake = xstrdup(err->text);
	return section->origin.kind == SECTION_DEFAULTS ? -1 : 0;
}

int sections_check(const struct section *sections, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (sections[i].mistake)
			return fail(err, "%s", sections[i].mistake);
	return 0;
}

int config_add(struct config *config, const char *name, const char *data, size_t length,
	       struct error *err)
{
	const struct ini_sink sink = { add_section, add_pair, add_mistake, config };

	strings_add(&config->files, name);
	return ini_read(name, data, length, &sink, err);
}

static int compare_subject(const struct section *section, enum section_kind kind, const char *name)
{
	return section->origin.kind != kind ? (int)section->origin.kind - (int)kind
					    : strcmp(section->name, name);
}

static int compare_sections(const void *left, const void *right)
{
	const struct section *a = left, *b = right;
	const int subject = compare_subject(a, b->origin.kind, b->name);

	return subject ? subject : (a->order > b->order) - (a->order < b->order);
}

const struct section *config_find(const struct config *config, enum section_kind kind,
				  const char *name, size_t *count)
{
	size_t low = 0, high = config->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (compare_subject(&config->sections[middle], kind, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < config->count && compare_subject(&config->sections[high], kind, name) == 0)
		high++;
	*count = high - low;
	return *count ? &config->sections[low] : NULL;
}

const struct value *config_parent(const struct config *config, const char *profile)
{
	const struct value *parent = NULL;
	size_t count;
	const struct section *sections = config_find(config, SECTION_PROFILE, profile, &count);

	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < sections[i].count; j++)
			if (sections[i].values[j].key == &keys[KEY_INHERIT])
				parent = &sections[i].values[j];
	return parent;
}

int config_check_profile(const struct config *config, const char *name, struct error *err)
{
	struct guess guess = { .word = name };
	size_t count;

	if (config_find(config, SECTION_PROFILE, name, &count))
		return 0;
	for (size_t i = 0; i < config->count; i++)
		if (config->sections[i].origin.kind == SECTION_PROFILE)
			guess_offer(&guess, config->sections[i].name);
	return fail(err, "there is no [profile %.60s]%s", name,
		    guess.hint[0] ? guess.hint : "; add one, or name another");
}

/* Follows an `inherit` to the end of its chain. */
static int check_chain(const struct config *config, const struct value *start, struct error *err)
{
	unsigned depth = 1;

	for (const struct value *link = start; link; link = config_parent(config, link->text)) {
		if (++depth > INHERIT_DEPTH_MAX) {
			fail(err,
			     "the chain of profiles is a loop or longer than %d; take out an "
			     "inherit",
			     INHERIT_DEPTH_MAX);
			return fail_at(err, &start->origin);
		}
		if (config_check_profile(config, link->text, err) < 0)
			return fail_at(err, &link->origin);
	}
	return 0;
}

/* Checks all the sections with one header. Only a later file may set a key again. */
static int check_subject(const struct config *config, const struct section *sections, size_t count,
			 struct error *err)
{
	const struct value *seen[KEY_COUNT] = { 0 };

	if (count > 1 && sections[0].origin.file == config->files.item[0]) {
		fail(err, "%s is a shipped profile; choose another name, with inherit = %s",
		     sections[0].name, sections[0].name);
		return fail_at(err, &sections[1].origin);
	}
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < sections[i].count; j++) {
			const struct value *value = &sections[i].values[j];
			const ptrdiff_t id = value->key - keys;
			const struct value *earlier = seen[id];

			if (!value->key->list && earlier &&
			    earlier->origin.file == value->origin.file &&
			    !value_equal(earlier, value)) {
				fail(err, "%s has another value on line %u; keep one of the two",
				     value->key->name, earlier->origin.line);
				return fail_at(err, &value->origin);
			}
			seen[id] = value;
			if (id == KEY_PROFILE && config_check_profile(config, value->text, err) < 0)
				return fail_at(err, &value->origin);
			if (id == KEY_INHERIT && check_chain(config, value, err) < 0)
				return -1;
		}
	}
	return 0;
}

static bool names_program(const struct section *sections, size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < sections[i].count; j++)
			if (sections[i].values[j].key == &keys[KEY_EXEC])
				return true;
	return false;
}

static int check_tool(const struct config *config, const struct section *section, struct error *err)
{
	struct value checked = { 0 };
	size_t count;
	const struct section *sections = config_find(config, SECTION_TOOL, section->name, &count);
	int result = parse_tool_name(section->name, &checked, err);

	free(checked.text);
	if (result == 0 && !names_program(sections, count))
		result = fail(err, "[tool %.60s] has no exec; name its program", section->name);
	return result < 0 ? fail_at(err, &section->origin) : 0;
}

static int check_named_tools(const struct config *config, const struct section *section,
			     struct error *err)
{
	for (size_t i = 0, count; i < section->count; i++) {
		const struct value *value = &section->values[i];

		if (value->key == &keys[KEY_TOOLS] && value->text &&
		    !config_find(config, SECTION_TOOL, value->text, &count)) {
			fail(err, "there is no [tool %.60s]; add one, or name another",
			     value->text);
			return fail_at(err, &value->origin);
		}
	}
	return 0;
}

static int config_check_tools(struct config *config, struct error *err)
{
	for (size_t i = 0; i < config->count; i++) {
		struct section *section = &config->sections[i];
		const int result = section->origin.kind == SECTION_TOOL
					   ? check_tool(config, section, err)
					   : check_named_tools(config, section, err);

		if (result < 0 && section_blame(section, err) < 0)
			return -1;
	}
	return 0;
}

static void section_free(struct section *section)
{
	for (size_t i = 0; i < section->count; i++)
		free(section->values[i].text);
	free(section->values);
	free(section->name);
	free(section->mistake);
}

/* A release may add a profile for an agent, under a name that the admin is using. */
static void drop_replaced_profiles(struct config *config)
{
	static const char *const fixed[] = { "dev", "debug", "strict", "single", "sealed" };
	size_t kept = 0;

	for (size_t i = 0; i < config->count; i++) {
		struct section *each = &config->sections[i];

		if (each->origin.file == config->files.item[0] && i + 1 < config->count &&
		    each[1].origin.kind == SECTION_PROFILE &&
		    text_equal(each[1].name, each->name) &&
		    each[1].origin.file != each->origin.file &&
		    !text_among(each->name, fixed, COUNT(fixed)))
			section_free(each);
		else
			config->sections[kept++] = *each;
	}
	config->count = kept;
}

int config_finish(struct config *config, struct error *err)
{
	if (config->count)
		qsort(config->sections, config->count, sizeof(*config->sections), compare_sections);
	drop_replaced_profiles(config);
	for (size_t i = 0, count; i < config->count; i += count) {
		struct section *first = &config->sections[i];

		config_find(config, first->origin.kind, first->name, &count);
		if (check_subject(config, first, count, err) < 0 && section_blame(first, err) < 0)
			return -1;
	}
	return config_check_tools(config, err);
}

void config_free(struct config *config)
{
	for (size_t i = 0; i < config->count; i++)
		section_free(&config->sections[i]);
	free(config->sections);
	strings_free(&config->files);
	*config = (struct config){ 0 };
}

char *origin_header(const struct origin *origin)
{
	return xformat("[%s%s%s]", kind_names[origin->kind], origin->section[0] ? " " : "",
		       origin->section);
}
