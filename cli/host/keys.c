#include "cli/host/keys.h"

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/spawn.h"
#include "lib/text.h"

#define KEYS_MAX 256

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

/* Given a whole file, ssh-keygen would pass over the bad lines. */
static int check_key(const char *line, struct error *err)
{
	char path[] = STATE_DIR "/key-XXXXXX";
	AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
	struct error ignored;

	if (fd < 0)
		return fail_errno(err, "make a file in %s", STATE_DIR);

	const int result =
		file_write_fd(fd, line, strlen(line)) < 0
			? -1
			: spawn_run(ARGV("ssh-keygen", "-l", "-f", path), NULL, &ignored);
	unlink(path);
	return result < 0 ? fail(err, "\"%.40s\" is not an OpenSSH public key on one line", line)
			  : 0;
}

char *keys_read(const char *source, struct error *err)
{
	AUTO_FREE char *text = read_source(source, err);
	AUTO_STRINGS struct strings lines = { 0 };
	AUTO_FREE char *keys = NULL;
	size_t count = 0;

	if (!text)
		return NULL;
	text_split(text, "\r\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		const char *line = lines.item[i] + strspn(lines.item[i], " \t");

		if (line[0] == '\0' || line[0] == '#')
			continue;
		if ((++count > KEYS_MAX ? fail(err, "there are more than %d keys", KEYS_MAX)
					: check_key(line, err)) < 0)
			return NULL;
		xappend(&keys, "%s\n", line);
	}
	if (!keys)
		fail(err, "%s holds no key", source);
	return keys ? xstrdup(keys) : NULL;
}
