#include "lib/store/share_server.h"

#include <sys/statvfs.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/text.h"
#include "lib/proto/helper.h"
#include "lib/proto/message.h"
#include "lib/store/share.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"

#define START_MS 10000

/* EPERM is for a mount that is idmapped already, as by systemd-homed. */
bool share_needs_server(int source, int userns)
{
	AUTO_CLOSE int copy = mount_copy(source, "", MOUNT_RECURSIVE, userns);

	return copy < 0 && (errno == EINVAL || errno == EPERM);
}

static int copy_top(const struct monitor_plan *jail, const struct serving *share, bool is_file)
{
	AUTO_FREE char *above = xstrdup(share->path);
	AUTO_CLOSE int dir = is_file && path_up(above) ? share_reach(above, jail->account) : -1;

	return mount_copy(is_file ? dir : share->source, "",
			  (share->writable ? MOUNT_PLAIN : MOUNT_READ_ONLY) |
				  MOUNT_ATTR_NOSYMFOLLOW | MOUNT_RECURSIVE,
			  -1);
}

static int mount_fuse(const struct monitor_plan *jail, const struct serving *share, int device,
		      mode_t type)
{
	AUTO_FREE char *options =
		xformat("source=agentjail fd=%d rootmode=%o user_id=0 group_id=0 allow_other%s",
			device, type,
			jail->host.mac == MAC_SELINUX && jail->host.mac_loaded
				? " context=system_u:object_r:agentjail_share_t:s0"
				: "");
	struct statvfs host;

	if (fstatvfs(share->source, &host) < 0)
		return -1;
	return mount_new("fuse", options,
			 (share->writable ? MOUNT_PLAIN : MOUNT_READ_ONLY) |
				 (host.f_flag & ST_NOEXEC ? MOUNT_ATTR_NOEXEC : 0));
}

static int start_server(const struct message *order, struct error *err)
{
	AUTO_HELPER struct helper server = HELPER_INIT;
	struct message ready;

	server.pid = helper_start(FILES_PATH, -1, -1, &server.socket);
	/* If the server has exited, its error may still be there to read. */
	if (server.pid < 0 || (message_send(server.socket, order) < 0 && errno != EPIPE))
		return fail_errno(err, "start %s", FILES_PATH);
	return message_expect(server.socket, MSG_OK, "the file server", START_MS, &ready, err);
}

int share_serve(const struct monitor_plan *jail, const struct serving *share, struct error *err)
{
	struct stat status;

	if (share_check_kinds(share->source, share->path, err) < 0)
		return -1;

	AUTO_CLOSE int device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	if (device < 0)
		return fail_errno(err, "%s has no idmapped mounts, and so needs /dev/fuse",
				  share->path);

	AUTO_CLOSE int warden = pidfd_open(jail->warden, 0);
	AUTO_CLOSE int top = warden < 0 || fstat(share->source, &status) < 0
				     ? -1
				     : copy_top(jail, share, S_ISREG(status.st_mode));
	AUTO_CLOSE int mount =
		top < 0 ? -1 : mount_fuse(jail, share, device, status.st_mode & S_IFMT);
	if (mount < 0)
		return fail_errno(err, "mount %s", share->path);

	struct message order = {
		.type = MSG_SERVE,
		.serve = { jail->uid, jail->gid, jail->group_count, .uids = jail->uids,
			   .gids = jail->gids, share->writable, share->keeps_reserve },
		.fds = { device, top, warden },
	};
	memcpy(order.serve.groups, jail->groups, sizeof(order.serve.groups));
	if (S_ISREG(status.st_mode))
		text_copy(order.serve.file, sizeof(order.serve.file),
			  strrchr(share->path, '/') + 1);
	return start_server(&order, err) < 0 ? -1 : take_fd(&mount);
}
