#include "jailsh/request.h"

#include <sys/mman.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/layout.h"
#include "lib/text.h"

/*
 * sshd makes a forwarded agent's socket for the account's host uid, which is not the jail's. No
 * other jail has that directory, so the wide modes open it to nobody else.
 */
static void open_up_agent(void)
{
	const char *socket = getenv("SSH_AUTH_SOCK");
	const char *name = socket ? text_after(socket, "/tmp/") : NULL;
	AUTO_FREE char *inside = name ? xformat("%s/%s", AGENT_DIR, name) : NULL;
	AUTO_FREE char *dir = name ? xstrdup(socket) : NULL;

	if (!name || !path_up(dir) || chmod(socket, 0666) < 0 || chmod(dir, 0755) < 0 ||
	    setenv("SSH_AUTH_SOCK", inside, 1) < 0)
		unsetenv("SSH_AUTH_SOCK");
}

static int put_string(int fd, const char *text)
{
	return file_write_fd(fd, text, strlen(text) + 1);
}

int request_pack(const char *command, struct error *err)
{
	struct request_header header;
	AUTO_CLOSE int fd = memfd_create("request", MFD_CLOEXEC);

	memset(&header, 0, sizeof(header));
	header.umask = umask(0);
	for (unsigned i = 0; i < RLIM_NLIMITS; i++)
		if (getrlimit(i, &header.limits[i]) < 0)
			return fail_errno(err, "read the session's limits");
	if (fd < 0 || file_write_fd(fd, &header, sizeof(header)) < 0 || put_string(fd, command) < 0)
		return fail_errno(err, "pack the command");
	open_up_agent();
	for (char **variable = environ; *variable; variable++)
		if (put_string(fd, *variable) < 0)
			return fail_errno(err, "pack the environment");
	return take_fd(&fd);
}

int strings_read(int fd, off_t offset, struct strings *strings)
{
	size_t length = 0;
	AUTO_FREE char *data = lseek(fd, offset, SEEK_SET) < 0 ? NULL : file_read_fd(fd, &length);

	for (size_t at = 0; data && at < length; at += strlen(data + at) + 1)
		strings_add(strings, data + at);
	return data ? 0 : -1;
}

int request_unpack(int fd, struct request *request, struct error *err)
{
	if (lseek(fd, 0, SEEK_SET) < 0 || read(fd, &request->header, sizeof(request->header)) < 0 ||
	    strings_read(fd, sizeof(request->header), &request->strings) < 0)
		return fail_errno(err, "read the command");
	if (request->strings.count == 0)
		return fail(err, "the command is cut short");
	request->command = request->strings.item[0];
	request->session =
		(struct strings){ request->strings.item + 1, request->strings.count - 1 };
	return 0;
}
