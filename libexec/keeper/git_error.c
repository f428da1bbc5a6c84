#include "libexec/keeper/git_error.h"

#include <git2.h>

int fail_git(struct error *err, const char *what)
{
	const git_error *last = git_error_last();

	return fail(err, "%s: %s", what, last ? last->message : "libgit2 gives no reason");
}
