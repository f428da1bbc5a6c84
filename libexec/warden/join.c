/*
 * How a login gets into a jail that is already live. Its own warden hands the module's socket to
 * that jail's warden, and exits.
 */
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/cleanup.h"
#include "lib/text.h"
#include "libexec/warden/jail.h"

static int open_door(const struct jail_entry *entry, struct sockaddr_un *address)
{
	AUTO_FREE char *path = registry_door(entry);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	text_copy(address->sun_path, sizeof(address->sun_path), path);
	return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int door_listen(struct jail *jail, struct error *err)
{
	struct sockaddr_un address;

	jail->door = open_door(&jail->entry, &address);
	if (jail->door < 0 ||
	    bind(jail->door, (const struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(jail->door, SOMAXCONN) < 0)
		return fail_errno(err, "listen at %s", address.sun_path);
	return 0;
}

int door_knock(const struct jail_entry *entry)
{
	struct sockaddr_un address;
	AUTO_CLOSE int door = open_door(entry, &address);

	if (door < 0 || connect(door, (const struct sockaddr *)&address, sizeof(address)) < 0)
		return -1;
	return take_fd(&door);
}

int door_hand_over(int door, const struct login *login, struct error *err)
{
	struct message message = { .type = MSG_JOIN, .login = *login, .fds = { PARENT_FD } };

	if (message_send(door, &message) < 0 && errno != EPIPE && errno != ECONNRESET)
		return fail_errno(err, "write to the live jail's warden");
	return message_expect(door, MSG_OK, "the live jail's warden", -1, &message, err) == 0;
}
