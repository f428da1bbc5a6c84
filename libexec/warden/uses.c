#include "libexec/warden/uses.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"

static void (*tell_commands)(const char *notice);

void uses_start(void (*tell)(const char *notice))
{
	tell_commands = tell;
}

static json_t *optional(const char *text)
{
	return text[0] ? json_text(text) : json_null();
}

int64_t uses_note(const struct credential_use *use)
{
	static const char *const reasons[USE_OUTCOMES] = {
		[USE_MALFORMED] = "malformed", [USE_UNLISTED] = "unlisted",
		[USE_GUARDED] = "moves_refs",  [USE_NOT_APPROVED] = "not_approved",
		[USE_NO_VALUE] = "no_value",
	};

	if (use->outcome == USE_WAITING) {
		AUTO_FREE char *notice = text_escape(use->explanation, strlen(use->explanation));

		tell_commands(notice);
		return 0;
	}
	if (use->outcome == USE_SENT)
		return event_log(
			"credential",
			json_pack("{so so so si so so so so}", "credential",
				  json_text(use->credential), "method", json_text(use->method),
				  "host", json_text(use->host), "port", use->port, "path",
				  json_text(use->path), "status",
				  use->status ? json_integer(use->status) : json_null(), "refs",
				  optional(use->refs), "error", optional(use->explanation)),
			NULL);

	AUTO_FREE char *what = xformat("%s %s%s", use->method, use->host, use->path);
	denial_note_explained(what, reasons[use->outcome], use->explanation, use->setting,
			      json_pack("{so so}", "credential", json_text(use->credential), "refs",
					optional(use->refs)));
	return 0;
}
