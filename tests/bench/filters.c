#include "tests/bench/filters.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/sys/filter.h"
#include "lib/sys/landlock.h"
#include "lib/sys/process.h"

int filters_apply(const char *program)
{
	const struct ruleset_attributes handled = { (FS_REFER << 1) - 1, 0, 0 };
	const struct path_beneath all = { handled.handled_fs, open("/", O_PATH | O_CLOEXEC) };
	const long rules = landlock_create_ruleset(&handled, sizeof(uint64_t), 0);
	static struct sock_filter code[BPF_MAXINSNS];
	const int file = open(program, O_RDONLY | O_CLOEXEC);
	const ssize_t size = file < 0 ? -1 : read(file, code, sizeof(code));

	if (size < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    landlock_add_rule(rules, LANDLOCK_RULE_PATH_BENEATH, &all, 0) < 0 ||
	    landlock_restrict_self(rules, 0) < 0)
		return -1;
	return load_filter(
		&(struct sock_fprog){ (unsigned short)((size_t)size / sizeof(*code)), code });
}
