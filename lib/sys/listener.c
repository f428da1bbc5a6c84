#include "lib/sys/listener.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"

/* A listener whose last caller has gone would block, though it was readable a moment ago. */
bool listener_receive(int listener, struct seccomp_notif *call)
{
	struct pollfd waiting = { listener, POLLIN, 0 };

	memset(call, 0, sizeof(*call));
	return poll(&waiting, 1, 0) == 1 && waiting.revents & POLLIN &&
	       ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, call) == 0;
}

/* These two fail if the caller has been killed meanwhile. */
void listener_answer(int listener, uint64_t id, int error)
{
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
	      &(struct seccomp_notif_resp){ id, .error = -error });
}

int listener_continue(int listener, uint64_t id)
{
	return ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
		     &(struct seccomp_notif_resp){ id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE });
}

ssize_t listener_read(const struct seccomp_notif *call, uint64_t address, void *buffer, size_t size)
{
	const struct iovec ours = { buffer, size };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the caller */
	const struct iovec theirs = { (void *)(uintptr_t)address, size };

	return process_vm_readv((pid_t)call->pid, &ours, 1, &theirs, 1, 0);
}

bool listener_still_waits(int listener, const struct seccomp_notif *call)
{
	return ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->id) == 0;
}

bool listener_runs_from(const struct seccomp_notif *call, uint64_t mount)
{
	AUTO_FREE char *program = xformat("/proc/%u/exe", call->pid);
	struct statx status;

	return statx(AT_FDCWD, program, AT_STATX_DONT_SYNC, STATX_MNT_ID, &status) == 0 &&
	       status.stx_mnt_id == mount;
}
