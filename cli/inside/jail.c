#include "cli/inside/jail.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "cli/common/answers.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/report.h"
#include "lib/store/registry.h"
#include "lib/sys/json_file.h"
#include "lib/sys/sockets.h"

json_t *jail_read_status(struct error *err)
{
	AUTO_CLOSE int fd = open(STATUS_FILE, O_RDONLY | O_CLOEXEC);

	return json_read_versioned(fd, STATUS_FILE, JAIL_RECORD_VERSION, err);
}

int jail_send(struct request *request, const char *reason, const char *const *words,
	      struct error *err)
{
	if (request_encode(request, reason, words, err) < 0)
		return -1;

	AUTO_CLOSE int warden = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, REQUEST_PROTOCOL);
	if (warden < 0)
		warden = socket_connect(REQUEST_SOCKET);
	if (warden < 0 || write(warden, request, sizeof(*request)) < 0)
		return fail_errno(err, "reach the warden at %s", REQUEST_SOCKET);
	return take_fd(&warden);
}

json_t *jail_hear(int socket, struct message *holder, struct error *err)
{
	for (;;) {
		AUTO_JSON json_t *answer = answer_receive(socket, -1, holder, err);

		if (!json_is_string(json_object_get(answer, "waiting")))
			return json_incref(answer);

		AUTO_FREE char *wait = format_duration(json_get_quantity(answer, "wait"));
		report("waiting up to %s for an admin to run: agentjail approve %s", wait,
		       json_get_text(answer, "waiting"));
	}
}

json_t *jail_ask(enum verb verb, const char *word, struct error *err)
{
	AUTO_CLOSE int warden = jail_send(&(struct request){ .verb = verb }, NULL,
					  (const char *const[]){ word, NULL }, err);

	return warden < 0 ? NULL : jail_hear(warden, NULL, err);
}

int read_seconds(const struct arguments *arguments, int option, uint32_t *seconds)
{
	uint64_t number = 0;
	struct error err;

	if (!arguments->option[option])
		return 0;
	if (parse_duration(arguments->option[option], &number, &err) < 0)
		return usage_error(arguments->command, err.text);
	if (number == 0)
		return usage_error(arguments->command, "a time is at least 1s");
	*seconds = number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
	return 0;
}
