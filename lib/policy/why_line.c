/* Apart from why.c, so that the program inside a jail need not link the policy. */
#include "lib/policy/why_line.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quote.h"

char *why_line(const json_t *answer)
{
	AUTO_FREE char *request = text_shell_word(json_get_text(answer, "request"));
	char *line = xstrdup(json_get_text(answer, "explanation"));

	if (json_object_get(answer, "waiting"))
		xappend(&line,
			"; request %s waits for approval; to wait for that, run: "
			"agentjail request %s",
			json_get_text(answer, "waiting"), request);
	else if (json_object_get(answer, "request"))
		xappend(&line, "; run: agentjail request %s%s", request,
			json_is_true(json_object_get(answer, "needs_approval"))
				? " (an admin must approve)"
				: "");
	else if (json_object_get(answer, "setting"))
		xappend(&line, "; an admin can set: %s", json_get_text(answer, "setting"));
	return line;
}
