#include "lib/sys/sockets.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"

static int open_socket(const char *path, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *any = (const struct sockaddr *)&address;
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	text_copy(address.sun_path, sizeof(address.sun_path), path);
	if (fd < 0 || (listening ? bind(fd, any, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0
				 : connect(fd, any, sizeof(address)) < 0))
		return -1;
	return take_fd(&fd);
}

int socket_listen(const char *path)
{
	return open_socket(path, true);
}

int socket_connect(const char *path)
{
	return open_socket(path, false);
}
