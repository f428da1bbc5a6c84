#include "cli/accounts/keys.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <pwd.h>
#include <strings.h>
#include <time.h>

#include "cli/host/caller.h"
#include "cli/host/sshd.h"
#include "lib/base/address_parse.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/letters.h"
#include "lib/base/text.h"
#include "lib/policy/ini.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/spawn.h"

#define NO_BREAK_SPACE "\xc2\xa0"

bool keys_are_in(const char *source)
{
	return text_equal(source, "-") || strstr(source, " AAAA") ||
	       strstr(source, "PRIVATE KEY") ||
	       (!caller_owner() && file_exists(source) &&
		(strchr(source, '/') || strstr(source, ".pub")));
}

char *keys_read_source(const char *source, struct error *err)
{
	/* Her own process has read her file. */
	if (caller_owner() && !text_equal(source, "-")) {
		fail(err, "an owner's keys come on stdin");
		return NULL;
	}
	if (strstr(source, "PRIVATE KEY") || text_after(source, "PuTTY-User-Key-File")) {
		fail(err, "that is a private key; give the public one, and replace this one if "
			  "others can read your shell's history");
		return NULL;
	}
	if (!file_exists(source) &&
	    (strstr(source, " AAAA") || strstr(source, NO_BREAK_SPACE "AAAA")))
		return xstrdup(source);

	AUTO_CLOSE int fd = text_equal(source, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						    : open(source, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	size_t length = 0;
	AUTO_FREE char *text = fd < 0 ? NULL : file_read_fd(fd, &length);

	if (!text)
		fail_errno(err, "read %s", source);
	else if (strlen(text) != length)
		fail(err, "%s is not plain text; save it as UTF-8", source);
	else if (strstr(text, "PRIVATE KEY") || text_after(text, "PuTTY-User-Key-File"))
		fail(err, "%s is a private key; give the public one, which ends in .pub", source);
	else if (strstr(text, "BEGIN SSH2 PUBLIC KEY"))
		fail(err, "%s is in the SSH2 format; convert it with: ssh-keygen -i -f %s", source,
		     source);
	else
		return xstrdup(text_after(text, "\xef\xbb\xbf") ? text + 3 : text);
	return NULL;
}

/* Given a whole file, ssh-keygen would pass over the bad lines. Allocated, or NULL. */
static char *fingerprint(const char *line, uint64_t *bits, struct error *err)
{
	char path[] = STATE_DIR "/key-XXXXXX";
	AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
	AUTO_FREE char *said = NULL;
	struct error ignored;

	if (fd < 0) {
		fail_errno(err, "make a file in %s", STATE_DIR);
		return NULL;
	}
	if (file_write_fd(fd, line, strlen(line)) == 0)
		spawn_run(ARGV("ssh-keygen", "-l", "-f", path), &said, &ignored);
	unlink(path);

	const char *hash = said ? strstr(said, " SHA256:") : NULL;
	if (!hash || !text_number(said, bits))
		fail(err, "\"%.40s\" is not an OpenSSH public key on one line", line);
	return hash ? xstrndup(hash + 1, strcspn(hash + 1, " \n")) : NULL;
}

/* Takes the next field, in which separators between double quotes do not count. Allocated. */
static char *next_field(const char **cursor, const char *separators)
{
	const char *start = *cursor + strspn(*cursor, separators), *end = start;

	for (bool quoted = false; *end && (quoted || !strchr(separators, *end)); end++) {
		if (end[0] == '\\' && end[1] == '"')
			end++;
		else
			quoted ^= *end == '"';
	}
	*cursor = end + strspn(end, separators);
	return xstrndup(start, (size_t)(end - start));
}

static int check_expiry(const char *value, struct error *err)
{
	static const char *const forms[] = {
		[8] = "%Y%m%d", [12] = "%Y%m%d%H%M", [14] = "%Y%m%d%H%M%S"
	};
	const size_t digits = strspn(value + 1, "0123456789");
	struct tm parts = { .tm_isdst = -1 };
	const char *rest = digits < COUNT(forms) && forms[digits]
				   ? strptime(value + 1, forms[digits], &parts)
				   : NULL;
	const bool utc = rest && (strcasecmp(rest, "Z\"") == 0 || strcasecmp(rest, "UTC\"") == 0);

	if (!rest || (!utc && !text_equal(rest, "\"")))
		return fail(err,
			    "sshd cannot read expiry-time=%.40s; write it like "
			    "expiry-time=\"20301231\"",
			    value);
	return (utc ? timegm(&parts) : mktime(&parts)) < time(NULL)
		       ? fail(err, "expiry-time=%.40s has passed", value)
		       : 0;
}

static int check_sources(const char *value, struct error *err)
{
	AUTO_STRINGS struct strings sources = { 0 };
	struct prefix prefix;

	text_split(value, "\",", &sources);
	for (size_t i = 0; i < sources.count; i++) {
		const char *source = sources.item[i] + (sources.item[i][0] == '!');

		if (strchr(source, ' '))
			return fail(err,
				    "from=%.60s has a space; put only commas between the addresses",
				    value);
		if (strchr(source, '/') && prefix_parse(source, &prefix, err) < 0)
			return fail_within(err, "from");
	}
	return sources.count ? 0 : fail(err, "from=\"\" admits nobody");
}

/* ssh-keygen passes over the options, and sshd would silently refuse the key for a wrong one. */
static int check_options(const char *options, struct error *err)
{
	static const char *const switches[] = {
		"agent-forwarding", "port-forwarding", "pty",		"touch-required",
		"user-rc",	    "verify-required", "x11-forwarding"
	};
	static const char *const flags[] = { "cert-authority", "restrict" };
	static const char *const valued[] = {
		"command",	"environment", "expiry-time", "from",
		"permitlisten", "permitopen",  "principals",  "tunnel"
	};
	const bool authority = strcasestr(options, "cert-authority");

	while (*options) {
		AUTO_FREE char *option = next_field(&options, ",");
		AUTO_FREE char *name = text_lower(option);
		const char *value = strchr(option, '=') ? strchr(option, '=') + 1 : NULL;

		*strchrnul(name, '=') = '\0';
		if (!text_among(name, valued, COUNT(valued))) {
			if (value || (!text_among(name, flags, COUNT(flags)) &&
				      !text_among(text_after(name, "no-") ? name + 3 : name,
						  switches, COUNT(switches))))
				return fail(err, "\"%.60s\" is not an option of authorized_keys",
					    name);
		} else if (!value || fnmatch("\"*\"", value, 0) != 0) {
			return fail(err, "sshd wants a value in double quotes, as in %s=\"...\"",
				    name);
		} else if (text_equal(name, "principals") && !authority) {
			return fail(err, "principals is only for a key with cert-authority");
		} else if ((text_equal(name, "expiry-time") && check_expiry(value, err) < 0) ||
			   (text_equal(name, "from") && check_sources(value, err) < 0)) {
			return -1;
		}
	}
	return 0;
}

int key_read_line(const char *line, struct public_key *key, struct error *err)
{
	if (!(key->fingerprint = fingerprint(line, &key->bits, err)))
		return -1;
	key->type = next_field(&line, " \t");
	/* Every key starts with the length of its type's name. */
	if (text_after(line, "AAAA")) {
		key->options = xstrdup("");
	} else {
		key->options = key->type;
		key->type = next_field(&line, " \t");
	}
	key->base64 = next_field(&line, " \t");
	key->comment = xstrdup(line);
	if (strstr(key->type, "-cert-"))
		return fail(err, "that is a certificate; give its authority's key, after the word "
				 "cert-authority");
	return check_options(key->options, err);
}

void public_key_free(struct public_key *key)
{
	free(key->type);
	free(key->base64);
	free(key->options);
	free(key->comment);
	free(key->fingerprint);
}

bool key_line_counts(const char *line)
{
	return !strchr("#", line[strspn(line, " \t")]);
}

/* The type of the first key in the text, which starts with the length of that type's name. */
static const char *find_key(const char *text)
{
	static const char *const types[] = { "sk-ssh-ed25519", "sk-ecdsa-sha2-", "ssh-ed25519",
					     "ssh-rsa",	       "ssh-dss",	 "ecdsa-sha2-" };

	for (; *text; text++)
		for (size_t i = 0; i < COUNT(types); i++)
			if (text_after(text, types[i]) &&
			    text_after(text + strcspn(text, " "), " AAAA"))
				return text;
	return NULL;
}

/*
 * As keys are pasted: in quotes, with no-break spaces, or several on a line. sshd would take a
 * second one for a comment. Options between two keys may belong to either, so that is left to be
 * refused.
 */
static void split_line(char *line, struct strings *lines)
{
	for (char *space; (space = strstr(line, NO_BREAK_SPACE));) {
		*space = ' ';
		memmove(space + 1, space + 2, strlen(space + 1));
	}
	for (char *end = strchr(line, '\0'); end > line && strchr(" \t", end[-1]);)
		*--end = '\0';

	AUTO_FREE char *bare = ini_unquote(line + strspn(line, " \t"));
	const char *start = bare, *key = key_line_counts(bare) ? find_key(bare) : NULL;
	while (key == start && (key = find_key(strchr(key, ' ')))) {
		AUTO_FREE char *first = xstrndup(start, (size_t)(key - start));

		if (strpbrk(first + strlen(first) - 2, "\"") || strstr(first, " restrict") ||
		    strstr(first, " no-") || strstr(first, "cert-authority"))
			break;
		strings_add(lines, first);
		start = key;
	}
	strings_add(lines, start);
}

int keys_check_accepted(const char *text, const char *account, struct error *err)
{
	AUTO_FREE char *settings =
		text[0] ? sshd_settings(getpwnam(account) ? account : STAND_IN, err) : xstrdup("");
	AUTO_STRINGS struct strings lines = { 0 };
	uint64_t least = 0;

	if (!settings)
		return -1;

	AUTO_FREE char *listed = text_field(settings, "pubkeyacceptedalgorithms");
	AUTO_FREE char *accepted = xformat(",%s,", listed ? listed : "");
	AUTO_FREE char *size = text_field(settings, "requiredrsasize");
	text_number(size ? size : "0", &least);
	text_split(text, "\n", &lines);
	for (size_t i = 0; listed && i < lines.count; i++) {
		AUTO_PUBLIC_KEY struct public_key key = { 0 };

		if (key_read_line(lines.item[i], &key, err) < 0)
			return -1;

		const bool rsa = text_equal(key.type, "ssh-rsa");
		AUTO_FREE char *name = xformat(",%s,", key.type);
		if (!strcasestr(key.options, "cert-authority") && !strstr(accepted, name) &&
		    !(rsa &&
		      (strstr(accepted, ",rsa-sha2-256,") || strstr(accepted, ",rsa-sha2-512,"))))
			return fail(err,
				    "sshd's PubkeyAcceptedAlgorithms does not take %.40s keys; "
				    "make one of another type",
				    key.type);
		if (rsa && key.bits < least)
			return fail(err,
				    "sshd's RequiredRSASize wants %" PRIu64
				    " bits, and the key has %" PRIu64,
				    least, key.bits);
	}
	return 0;
}

char *keys_read(const char *source, struct error *err)
{
	/* Only by this word: an empty file is more often a download that failed. */
	if (text_equal(source, "none"))
		return xstrdup("");

	AUTO_FREE char *text = keys_read_source(source, err);
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *all = NULL;
	size_t count = 0;

	if (!text)
		return NULL;

	AUTO_STRINGS struct strings pasted = { 0 };
	text_split(text, "\r\n", &pasted);
	for (size_t i = 0; i < pasted.count; i++)
		split_line(pasted.item[i], &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.item[i] + strspn(lines.item[i], " \t");
		AUTO_PUBLIC_KEY struct public_key key = { 0 };

		if (!key_line_counts(line))
			continue;
		if ((++count > KEYS_MAX ? fail(err, "there are more than %d keys", KEYS_MAX)
					: key_read_line(line, &key, err)) < 0)
			return NULL;
		if (strstr(key.comment, " AAAA")) {
			fail(err, "a line has options and more than one key; put each key on a "
				  "line of its own");
			return NULL;
		}
		xappend(&all, "%s\n", line);
	}
	if (!all)
		fail(err, "%s holds no key", source);
	return all ? xstrdup(all) : NULL;
}
