#include "lib/store/forced_commands.h"

#include <glob.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"

#define BLANKS " \t\r\f"
#define INCLUDE_DEPTH_MAX 16

struct search {
	const char *account;
	struct strings *commands;
	struct error *err;
};

/* Whether the criteria of a Match single the agent out, so that the admin has meant it. */
static bool names_agent(const char *criteria, const char *account)
{
	AUTO_STRINGS struct strings words = { 0 };

	text_split(criteria, BLANKS "=\"", &words);
	for (size_t i = 0; i + 1 < words.count; i++) {
		AUTO_STRINGS struct strings names = { 0 };
		const bool user = strcasecmp(words.item[i], "user") == 0;

		if (user || strcasecmp(words.item[i], "group") == 0)
			text_split(words.item[i + 1], ",", &names);
		for (size_t j = 0; j < names.count; j++)
			if (user ? text_equal(names.item[j], account)
				 : text_equal(names.item[j], AGENT_GROUP))
				return true;
	}
	return false;
}

static int read_file(const struct search *search, const char *path, bool meant, int depth);

static int include(const struct search *search, const char *patterns, bool meant, int depth)
{
	AUTO_STRINGS struct strings words = { 0 };

	text_split(patterns, BLANKS "\"", &words);
	for (size_t i = 0; i < words.count && words.item[i][0] != '#'; i++) {
		__attribute__((cleanup(globfree))) glob_t found = { 0 };
		AUTO_FREE char *pattern =
			xformat("%s%s", words.item[i][0] == '/' ? "" : "/etc/ssh/", words.item[i]);
		const int result = glob(pattern, 0, NULL, &found);

		if (result != 0 && result != GLOB_NOMATCH)
			return fail_errno(search->err, "look for %s", pattern);
		for (size_t j = 0; j < found.gl_pathc; j++)
			if (read_file(search, found.gl_pathv[j], meant, depth + 1) < 0)
				return -1;
	}
	return 0;
}

static int read_file(const struct search *search, const char *path, bool meant_above, int depth)
{
	AUTO_FREE char *text = depth < INCLUDE_DEPTH_MAX ? file_read(AT_FDCWD, path) : xstrdup("");
	AUTO_STRINGS struct strings lines = { 0 };
	bool meant = meant_above;

	if (!text)
		return errno == ENOENT ? 0 : fail_errno(search->err, "read %s", path);
	text_split(text, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		char *line = lines.item[i] + strspn(lines.item[i], BLANKS);
		AUTO_FREE char *keyword = xstrndup(line, strcspn(line, BLANKS "="));
		const char *value =
			line + strlen(keyword) + strspn(line + strlen(keyword), BLANKS "=");

		for (char *end = strchr(line, '\0'); end > value && strchr(BLANKS, end[-1]);)
			*--end = '\0';
		if (strcasecmp(keyword, "match") == 0)
			meant = meant_above || names_agent(value, search->account);
		else if (strcasecmp(keyword, "include") == 0 &&
			 include(search, value, meant, depth) < 0)
			return -1;
		else if (strcasecmp(keyword, "forcecommand") == 0 && !meant &&
			 strcasecmp(value, "none") != 0)
			strings_add(search->commands, value);
	}
	return 0;
}

int forced_commands_read(const char *account, struct strings *commands, struct error *err)
{
	return read_file(&(struct search){ account, commands, err }, SSHD_CONFIG, false, 0);
}
