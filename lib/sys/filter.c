#include "lib/sys/filter.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

int load_filter(const struct sock_fprog *filter)
{
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, filter);
}
