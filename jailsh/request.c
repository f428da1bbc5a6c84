#include "jailsh/request.h"

#include <fnmatch.h>
#include <sys/mman.h>

#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/text.h"

/* The client's terminal and language, and what sshd says about the connection. */
static bool may_pass(const char *variable)
{
	static const char *const patterns[] = {
		"TERM=*",
		"COLORTERM=*",
		"NO_COLOR=*",
		"LANG=*",
		"LANGUAGE=*",
		"LC_*=*",
		"TZ=*",
		"GIT_PROTOCOL=*",
		"SSH_CLIENT=*",
		"SSH_CONNECTION=*",
		"SSH_ORIGINAL_COMMAND=*",
	};

	for (size_t i = 0; i < COUNT(patterns); i++)
		if (fnmatch(patterns[i], variable, 0) == 0)
			return true;
	return false;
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
	for (char **variable = environ; *variable; variable++)
		if (may_pass(*variable) && put_string(fd, *variable) < 0)
			return fail_errno(err, "pack the environment");
	return take_fd(&fd);
}

int request_unpack(int fd, struct request *request, struct error *err)
{
	size_t length = 0;
	char *data = lseek(fd, 0, SEEK_SET) < 0 ? NULL : file_read_fd(fd, &length);

	if (!data)
		return fail_errno(err, "read the command");
	if (length <= sizeof(request->header))
		return fail(err, "the command is cut short");
	memcpy(&request->header, data, sizeof(request->header));
	request->command = data + sizeof(request->header);
	for (const char *at = strchr(request->command, '\0') + 1; at < data + length;
	     at += strlen(at) + 1)
		strings_add(&request->environment, at);
	return 0;
}
