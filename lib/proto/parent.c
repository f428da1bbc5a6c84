#include "lib/proto/parent.h"

#include <fcntl.h>
#include <unistd.h>

#include "lib/proto/message.h"

bool helper_has_parent(void)
{
	return geteuid() == 0 && (fcntl(PARENT_FD, F_GETFD) >= 0 || errno != EBADF);
}
