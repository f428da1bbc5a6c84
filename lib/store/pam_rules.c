#include "lib/store/pam_rules.h"

#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/letters.h"
#include "lib/base/string_list.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"

#define BLANKS " \t\r"
#define INCLUDE_DEPTH_MAX 16

static char *next_word(const char **cursor)
{
	const char *start = *cursor + strspn(*cursor, BLANKS);
	size_t length = strcspn(start, *start == '[' ? "]" : BLANKS);

	length += *start == '[' && start[length];
	*cursor = start + length + strspn(start + length, BLANKS);
	return xstrndup(start, length);
}

static struct pam_rule *new_rule(struct pam_rules *rules)
{
	rules->item = xgrow(rules->item, rules->count, sizeof(*rules->item));
	return &rules->item[rules->count++];
}

static void add_line(struct pam_rules *rules, const char *line)
{
	AUTO_FREE char *first = next_word(&line);
	const bool whole_file = strcasecmp(first, "@include") == 0;

	if (!first[0])
		return;

	struct pam_rule *rule = new_rule(rules);
	rule->quiet = first[0] == '-';
	rule->type = text_lower(whole_file ? "@" : first + rule->quiet);
	rule->control = whole_file ? xstrdup("include") : next_word(&line);
	rule->module = next_word(&line);
	rule->arguments = xstrdup(line);
}

void pam_rules_parse(const char *text, struct pam_rules *rules)
{
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *joined = xstrdup("");
	bool ours = false;

	text_split(text, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.item[i] + strspn(lines.item[i], BLANKS);
		size_t length = strcspn(line, "#");
		const bool commented = line[length];

		ours = ours ? !text_after(line, PAM_BLOCK_END)
			    : text_after(line, PAM_BLOCK_BEGIN) != NULL;
		while (length && strchr(BLANKS, line[length - 1]))
			length--;
		if (ours || !length)
			continue;

		const bool goes_on = !commented && line[length - 1] == '\\';
		xappend(&joined, "%.*s ", (int)(length - goes_on), line);
		if (!goes_on) {
			add_line(rules, joined);
			joined[0] = '\0';
		}
	}
	add_line(rules, joined);
}

static char *read_file(const char *name)
{
	static const char *const dirs[] = { PAM_DIR, "/usr/lib/pam.d", "/usr/etc/pam.d" };
	char *text = NULL;

	errno = ENOENT;
	for (size_t i = 0; !text && errno == ENOENT && i < COUNT(dirs); i++) {
		AUTO_FREE char *path = xformat("%s/%s", name[0] == '/' ? "" : dirs[i], name);

		text = file_read(AT_FDCWD, path);
	}
	return text;
}

static int load(const char *name, const char *type, int depth, struct pam_rules *rules,
		struct error *err)
{
	AUTO_PAM_RULES struct pam_rules all = { 0 };
	AUTO_FREE char *text = read_file(name);

	if (!text)
		return depth == 0 && errno == ENOENT
			       ? 0
			       : fail_errno(err, "read the PAM file %s", name);
	if (depth == INCLUDE_DEPTH_MAX)
		return fail(err, "the PAM file %s includes itself", name);
	pam_rules_parse(text, &all);
	for (size_t i = 0; i < all.count; i++) {
		struct pam_rule *rule = &all.item[i];

		if (!text_equal(rule->type, type) && !text_equal(rule->type, "@"))
			continue;
		if (strcasecmp(rule->control, "include") != 0) {
			*new_rule(rules) = *rule;
			*rule = (struct pam_rule){ 0 };
		} else if (load(rule->module, type, depth + 1, rules, err) < 0) {
			return -1;
		}
	}
	return 0;
}

int pam_rules_load(const char *service, const char *type, struct pam_rules *rules,
		   struct error *err)
{
	return load(service, type, 0, rules, err);
}

int pam_rules_in_force(const char *service, const char *type, struct pam_rules *rules,
		       struct error *err)
{
	if (load(service, type, 0, rules, err) < 0)
		return -1;
	return rules->count ? 0 : load("other", type, 0, rules, err);
}

char *pam_rule_name(const struct pam_rule *rule)
{
	const char *slash = strrchr(rule->module, '/'), *name = slash ? slash + 1 : rule->module;

	return xstrndup(name, strcspn(name, "."));
}

void pam_rules_free(struct pam_rules *rules)
{
	for (size_t i = 0; i < rules->count; i++) {
		free(rules->item[i].type);
		free(rules->item[i].control);
		free(rules->item[i].module);
		free(rules->item[i].arguments);
	}
	free(rules->item);
	*rules = (struct pam_rules){ 0 };
}
