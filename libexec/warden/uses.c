#include "libexec/warden/uses.h"

#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "libexec/warden/denials.h"
#include "libexec/warden/events.h"

#define BEGUN_MAX 4096

static void (*tell_commands)(const char *notice);
static json_t *begun; /* their events, by serial */

void uses_start(void (*tell)(const char *notice))
{
	tell_commands = tell;
	begun = json_object();
}

static json_t *optional(const char *text)
{
	return text[0] ? json_text(text) : json_null();
}

static int64_t note_sent(const struct credential_use *use)
{
	AUTO_FREE char *serial = xformat("%u", use->serial);
	json_t *event =
		json_pack("{so so so si so so so so}", "credential", json_text(use->credential),
			  "method", json_text(use->method), "host", json_text(use->host), "port",
			  use->port, "path", json_text(use->path), "status",
			  use->status ? json_integer(use->status) : json_null(), "refs",
			  optional(use->refs), "error", optional(use->explanation));

	if (use->outcome == USE_BEGUN && json_object_size(begun) < BEGUN_MAX) {
		json_object_set_new(begun, serial, event);
		return 0;
	}
	json_object_del(begun, serial);
	return event_log("credential", event, NULL);
}

/* git would only say that it cannot ask for a password. */
static void note_rejected(const struct credential_use *use, const char *what)
{
	AUTO_FREE char *explanation =
		xformat("the server has answered 401 to the credential %s; an admin can check that "
			"its value is right and has not expired",
			use->credential);

	denial_keep("credential", what, "rejected");
	denial_explain(explanation, "");
}

void uses_finish(void)
{
	const char *serial;
	json_t *event;

	json_object_foreach(begun, serial, event) {
		json_object_set_new(event, "error",
				    json_string("the proxy ended before the answer"));
		event_log("credential", json_incref(event), NULL);
	}
	json_object_clear(begun);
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
	AUTO_FREE char *what = xformat("%s %s%s", use->method, use->host, use->path);
	if (use->outcome == USE_SENT && use->status == 401)
		note_rejected(use, what);
	if (use->outcome == USE_SENT || use->outcome == USE_BEGUN)
		return note_sent(use);
	denial_note("credential", what, reasons[use->outcome],
		    json_pack("{so so so so}", "credential", json_text(use->credential), "refs",
			      optional(use->refs), "explanation", json_text(use->explanation),
			      "setting", optional(use->setting)));
	denial_explain(use->explanation, use->setting);
	return 0;
}
