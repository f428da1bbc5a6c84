#include "lib/base/mask.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "lib/base/cleanup.h"

#define NAME_LENGTH_MAX 80
#define KEY_LINE_LEAST 40
#define TOKEN_LEAST 16 /* after its known start */
#define CUT_TOKEN_LEAST 4

struct text {
	char *at, *end;
	const char *first; /* of all the text */
};

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || is_one_of(c, "_-.");
}

static bool is_base64(char c)
{
	return isalnum((unsigned char)c) || is_one_of(c, "+/=");
}

/* False for whatever ends a word for a shell, a URL or JSON. */
static bool is_in_value(char c)
{
	return (unsigned char)c > ' ' && !is_one_of(c, "\"'`$;|&<>()\\,{}");
}

static size_t span(struct text text, bool (*belongs)(char))
{
	size_t length = 0;

	while (text.at + length < text.end && belongs(text.at[length]))
		length++;
	return length;
}

static bool starts(struct text text, const char *word)
{
	return (size_t)(text.end - text.at) >= strlen(word) &&
	       strncasecmp(text.at, word, strlen(word)) == 0;
}

static bool take(struct text *text, const char *word)
{
	const bool there = starts(*text, word);

	text->at += there ? strlen(word) : 0;
	return there;
}

static void skip(struct text *text, const char *set)
{
	while (text->at < text->end && is_one_of(*text->at, set))
		text->at++;
}

static bool names_secret(const char *start, size_t length)
{
	static const char *const parts[] = { "token",	   "secret",	    "password",
					     "passwd",	   "passphrase",    "apikey",
					     "credential", "authorization", "cookie" };
	static const char *const endings[] = { "_key",	"-key", "accesskey", "privatekey",
					       "_pass", "_pwd", "_pat",	     "_auth" };
	/* These say where a secret is, or count something. */
	static const char *const harmless[] = { "file",	 "path",   "dir",  "tokens",
						"stdin", "helper", "name", "tokenizer" };
	char name[NAME_LENGTH_MAX + 1] = "";
	bool named = false;

	for (; length && (*start == '-' || length > NAME_LENGTH_MAX); length--)
		start++;
	for (size_t i = 0; i < length; i++)
		name[i] = (char)tolower((unsigned char)start[i]);
	for (size_t i = 0; i < COUNT(parts); i++)
		named = named || strstr(name, parts[i]);
	for (size_t i = 0; i < COUNT(endings); i++)
		named = named ||
			strcmp(name + length - MIN(length, strlen(endings[i])), endings[i]) == 0;
	for (size_t i = 0; i < COUNT(harmless); i++)
		named = named &&
			strcmp(name + length - MIN(length, strlen(harmless[i])), harmless[i]) != 0;
	return named;
}

bool mask_follows(const char *word)
{
	return word[0] == '-' && !strchr(word, '=') && names_secret(word, strlen(word));
}

/* As in: echo 'token=' ; id ; echo 'x' */
static bool closes_quote(struct text text)
{
	bool open = false;

	if (text.end - text.at < 2 || !is_one_of(*text.at, "\"'") ||
	    !is_one_of(text.at[1], " \t\r\n;|&<>)"))
		return false;
	/* Escaped quotes pair up among themselves. */
	for (const char *c = text.first; c < text.at; c++)
		open ^= *c == *text.at &&
			(c > text.first && c[-1] == '\\') == (text.at[-1] == '\\');
	return open;
}

/* In quotes, up to the closing one, or to where a shell would run something. */
static void mask_value(struct text text)
{
	static const char *const schemes[] = { "bearer ", "basic ", "token " };
	char quote = 0;

	/* A command within a command has its quotes escaped, or closed and opened again. */
	for (; text.at < text.end && is_one_of(*text.at, "\\\"'"); text.at++) {
		const bool escapes_other = *text.at == '\\' && text.at + 1 < text.end &&
					   !is_one_of(text.at[1], "\\\"'");

		if (closes_quote(text) || escapes_other)
			return;
		if (*text.at != '\\')
			quote = *text.at;
	}
	for (size_t i = 0; i < COUNT(schemes); i++)
		take(&text, schemes[i]);
	for (; text.at < text.end; text.at++) {
		const bool runs = quote == '"' && (*text.at == '`' || starts(text, "$("));

		if (quote ? *text.at == quote || runs || is_one_of(*text.at, "\r\n") ||
				    starts(text, "\\n") || starts(text, "\\\\\"")
			  : !is_in_value(*text.at))
			break;
		*text.at = '*';
	}
}

/* NAME=VALUE, "name": "value", Name: value, and --name value. */
static void mask_named(const char *name, struct text rest)
{
	const bool option = name[0] == '-';

	if (!names_secret(name, (size_t)(rest.at - name)))
		return;
	if (take(&rest, "=")) {
		mask_value(rest);
		return;
	}
	skip(&rest, option ? "\\\"'," : "\\\"'");
	if (option ? !starts(rest, " ") : !take(&rest, ":") && !take(&rest, " = "))
		return;
	skip(&rest, " ");

	struct text bare = rest;
	skip(&bare, option ? "\\\"'" : "");
	if (!starts(bare, "-") && !starts(bare, "/"))
		mask_value(rest);
}

/* USER:PASSWORD. In a URL it ends at an @, and without one there is only a host and a port. */
static void mask_login(struct text rest, bool in_url)
{
	char *end = rest.at + span(rest, is_in_value), *colon = NULL, *at = NULL;

	for (char *c = rest.at; c < end && !(in_url && *c == '/'); c++) {
		colon = !colon && *c == ':' ? c : colon;
		at = colon && *c == '@' ? c : at;
	}
	end = in_url ? at : end;
	/* "-u 1000:1000" names ids. */
	if (colon && end && (in_url || !isdigit((unsigned char)*rest.at)))
		memset(colon + 1, '*', (size_t)(end - colon - 1));
}

static void mask_token(struct text word, bool cut)
{
	static const char *const known[] = {
		"ghp_",	    "gho_",	"ghs_",	 "ghu_",  "ghr_",  "github_pat_", "glpat-", "sk-",
		"sk_live_", "rk_live_", "xoxb-", "xoxp-", "xapp-", "AKIA",	  "ASIA",   "AIza",
		"ya29.",    "hf_",	"npm_",	 "pypi-", "hvs.",  "dop_v1_",	  "eyJ",
	};

	for (size_t i = 0; i < COUNT(known); i++) {
		const size_t start = strlen(known[i]), length = (size_t)(word.end - word.at);
		bool random = cut;

		if (length < start + (cut ? CUT_TOKEN_LEAST : TOKEN_LEAST) ||
		    memcmp(word.at, known[i], start) != 0)
			continue;
		/* Not npm_config_registry. */
		for (const char *c = word.at + start; c < word.end; c++)
			random = random || isdigit((unsigned char)*c) || isupper((unsigned char)*c);
		if (random && !(cut && word.at[0] == 'n' && length < start + TOKEN_LEAST))
			memset(word.at + start, '*', length - start);
	}
}

/* Only the lines of base64, so that a made-up header hides no command. Returns where it ends. */
static char *mask_private_key(struct text text)
{
	while (text.at < text.end && !starts(text, "-----END")) {
		const size_t length = span(text, is_base64);
		struct text next = { text.at + length, text.end, text.first };

		while (take(&next, "\\n") || take(&next, "\\x0d") || take(&next, "\n") ||
		       take(&next, "\r") || take(&next, "?") || take(&next, " ") ||
		       take(&next, "\\"))
			continue;
		if (length >= KEY_LINE_LEAST || next.at == text.end || starts(next, "-----END"))
			memset(text.at, '*', length);
		text.at = MAX(next.at, text.at + 1);
	}
	return text.at;
}

void mask_forms(char *start, size_t length)
{
	char *const end = start + length;
	struct text text = { start, end, start };
	const char *key_end = start;

	while (text.at < text.end) {
		char *word = text.at;
		const size_t size = span(text, is_in_name);

		if (take(&text, "://")) {
			mask_login(text, true);
		} else if (take(&text, "-u ") || take(&text, "--user ")) {
			skip(&text, " \"'");
			mask_login(text, false);
		} else if (take(&text, "-----END")) {
			skip(&text, " ABCDEFGHIJKLMNOPQRSTUVWXYZ");
		} else if (take(&text, "PRIVATE KEY-----") || take(&text, "Private-Lines:")) {
			key_end = word < key_end ? key_end : mask_private_key(text);
		} else if (take(&text, "Bearer ")) {
			if (span(text, is_in_value) >= TOKEN_LEAST)
				mask_value(text);
		} else if (size) {
			text.at += size;
			mask_named(word, text);
			mask_token((struct text){ word, text.at, start }, text.at == text.end);
		} else if (!take(&text, "\\n") && !take(&text, "\\t")) {
			text.at++;
		}
	}
}

void mask_secret(char *text, size_t length, const char *secret)
{
	const size_t size = strlen(secret);

	if (size < MASK_SECRET_LEAST)
		return;
	for (char *at = text; (at = memmem(at, length - (size_t)(at - text), secret, size));
	     at += size)
		memset(at, '*', size);
	for (size_t part = MIN(size - 1, length); part >= MASK_SECRET_LEAST; part--)
		if (memcmp(text + length - part, secret, part) == 0)
			memset(text + length - part, '*', part);
}
