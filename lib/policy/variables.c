#include "lib/policy/variables.h"

#include <ctype.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/policy/ini.h"
#include "lib/policy/value_types.h"

#define BLANKS " \t"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

size_t variable_name_length(const char *text)
{
	return isdigit((unsigned char)text[0]) ? 0 : strspn(text, NAME_CHARACTERS);
}

int parse_env(const char *text, struct value *value, struct error *err)
{
	const size_t name = variable_name_length(text);
	const char *equals = text + name + strspn(text + name, BLANKS);

	if (name == 0 || *equals != '=')
		return fail(err, "write NAME=VALUE, one a line");

	const char *written = equals + 1 + strspn(equals + 1, BLANKS);
	AUTO_FREE char *content = ini_unquote(written);
	const bool quoted = !text_equal(content, written);
	if (strchr(content, '$') && !(quoted && written[0] == '\''))
		return fail(err,
			    "$ is not expanded; write the value out, or put it in single quotes");
	for (const char *blank = content; !quoted && (blank = strpbrk(blank, BLANKS)); blank++) {
		const size_t next = variable_name_length(blank + 1);

		if (next && blank[1 + next] == '=')
			return fail(err, "this looks like two variables; write one a line, or put "
					 "the value in quotes");
	}
	value->text = xformat("%.*s=%s", (int)name, text, content);
	return 0;
}

int parse_pass_env(const char *text, struct value *value, struct error *err)
{
	if (text[strspn(text, NAME_CHARACTERS "*")])
		return fail(err, "\"%.60s\" is not a name such as CI or BUILD_*; env sets a value",
			    text);
	value->text = xstrdup(text);
	return 0;
}

int parse_secret(const char *text, struct value *value, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct value path = { 0 };

	/* The line is not echoed, in case the secret itself was written there. */
	if (ini_split(text, &words, err) < 0 || words.count != 2 || !words.item[0][0] ||
	    words.item[0][variable_name_length(words.item[0])] ||
	    parse_path(words.item[1], &path, err) < 0)
		return fail(err, "write NAME FILE, one a line, with the file's absolute path");
	value->text = xformat("%s %s", words.item[0], path.text);
	free(path.text);
	return 0;
}

const char *secret_file(const struct value *secret)
{
	return secret->text + variable_name_length(secret->text) + 1;
}
