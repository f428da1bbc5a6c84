#include "lib/base/scrub.h"

#include <stdint.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/conceal.h"
#include "lib/base/letters.h"
#include "lib/base/text.h"

#define BLANKS " \t"

/* The colon of "NAME: VALUE", or of a "NAME:" whose value is in the next lines. */
static const char *find_colon(const char *line)
{
	const char *colon = strchr(line, ':');

	while (colon && !strchr(BLANKS "\r", colon[1]))
		colon = strchr(colon + 1, ':');
	return colon;
}

/* In "NAME = VALUE" or "NAME: VALUE". npm's names are URLs, of which only the end counts. */
static bool names_credential(const char *line)
{
	static const char *const parts[] = { "auth",	"token",   "passw",    "passphrase",
					     "secret",	"proxy",   "username", "apikey",
					     "api_key", "api-key", "cookie",   "header",
					     "client" };
	const char *colon = find_colon(line);
	const size_t length = MIN(strcspn(line, "="), colon ? (size_t)(colon - line) : SIZE_MAX);
	AUTO_FREE char *written = xstrndup(line, length);
	AUTO_FREE char *lower = text_lower(written);
	char *name = strrchr(lower, '/') ? strrchr(lower, '/') + 1 : lower;

	if (!line[length] || name[strcspn(name, "[")])
		return false;
	name += strspn(name, ":" BLANKS);
	for (size_t i = 0; i < COUNT(parts); i++)
		if (strstr(name, parts[i]))
			return true;
	name[strcspn(name, BLANKS)] = '\0';
	return text_equal(name, "key") || text_equal(name, "keyfile") || text_equal(name, "user");
}

/* In place. A password may have any character, so this cuts up to the word's last @ before a host.
 */
static void drop_logins(char *line)
{
	for (char *host = line; (host = strstr(host, "://"));) {
		host += strlen("://");

		const char *at = memrchr(host, '@', strcspn(host, BLANKS "\"',"));
		const size_t first = strcspn(host, "/@:");
		const size_t port =
			host[first] == ':' ? 1 + strspn(host + first + 1, "0123456789") : 0;

		/* The @ of a scope, as in registry.example.org:8080/@acme, is part of the path. */
		if (at && host[first + port] != '/')
			memmove(host, at + 1, strlen(at + 1) + 1);
	}
}

char *settings_scrub(const char *text)
{
	char *const kept = xcalloc(strlen(text) + 2, 1), *end = kept;
	size_t dropped_indent = SIZE_MAX;

	text = text_after(text, "\xef\xbb\xbf") ? text + 3 : text;
	for (size_t length; *text; text += length + (text[length] != '\0')) {
		length = strcspn(text, "\n");

		AUTO_FREE char *line = xstrndup(text, length);
		const size_t indent = strspn(line, BLANKS);
		const bool blank = !line[strspn(line, BLANKS "\r")];

		if (line[indent] == '#' || line[indent] == ';' ||
		    (!blank && indent > dropped_indent))
			continue;
		dropped_indent = names_credential(line) ? indent : SIZE_MAX;
		if (dropped_indent != SIZE_MAX)
			continue;
		drop_logins(line);
		conceal_text(line, strlen(line));
		end = stpcpy(stpcpy(end, line), "\n");
	}
	return kept;
}
