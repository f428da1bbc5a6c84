#include "cli/common/git_version.h"

#include <string.h>

#include "lib/base/text.h"

/* merge-tree has taken its present form in this release. */
#define GIT_LEAST "2.38"

int git_check_version(const char *said, struct error *err)
{
	const char *version = text_after(said, "git version ");

	if (version && strverscmp(version, GIT_LEAST) < 0)
		return fail(err, "projects need git " GIT_LEAST " or later, and this is %.*s",
			    (int)strcspn(version, "\n"), version);
	return 0;
}
