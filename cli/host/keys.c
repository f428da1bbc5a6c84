#include "cli/host/keys.h"

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/keys.h"
#include "lib/layout.h"
#include "lib/spawn.h"
#include "lib/text.h"

static char *read_source(const char *source, struct error *err)
{
	if (!file_exists(source) && strstr(source, " AAAA"))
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
static char *fingerprint(const char *line, struct error *err)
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
	if (!hash)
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

/* ssh-keygen passes over the options, and sshd would silently refuse the key for a wrong one. */
static int check_options(const char *options, struct error *err)
{
	static const char *const known[] = {
		"agent-forwarding", "cert-authority", "command",      "environment",
		"expiry-time",	    "from",	      "permitlisten", "permitopen",
		"port-forwarding",  "principals",     "pty",	      "restrict",
		"touch-required",   "tunnel",	      "user-rc",      "verify-required",
		"x11-forwarding",
	};

	while (*options) {
		AUTO_FREE char *option = next_field(&options, ",");
		AUTO_FREE char *name = text_lower(option);

		*strchrnul(name, '=') = '\0';
		if (!text_among(text_after(name, "no-") ? name + 3 : name, known, COUNT(known)))
			return fail(err, "\"%.60s\" is not an option of authorized_keys", name);
	}
	return 0;
}

int key_read_line(const char *line, struct public_key *key, struct error *err)
{
	if (!(key->fingerprint = fingerprint(line, err)))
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

char *keys_read(const char *source, struct error *err)
{
	/* Only by this word: an empty file is more often a download that failed. */
	if (text_equal(source, "none"))
		return xstrdup("");

	AUTO_FREE char *text = read_source(source, err);
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *all = NULL;
	size_t count = 0;

	if (!text)
		return NULL;
	text_split(text, "\r\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.item[i] + strspn(lines.item[i], " \t");
		AUTO_PUBLIC_KEY struct public_key key = { 0 };

		if (!key_line_counts(line))
			continue;
		if ((++count > KEYS_MAX ? fail(err, "there are more than %d keys", KEYS_MAX)
					: key_read_line(line, &key, err)) < 0)
			return NULL;
		xappend(&all, "%s\n", line);
	}
	if (!all)
		fail(err, "%s holds no key", source);
	return all ? xstrdup(all) : NULL;
}
