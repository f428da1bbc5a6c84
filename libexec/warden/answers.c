#include "libexec/warden/answers.h"

#include <string.h>
#include <sys/socket.h>

#include "lib/base/cleanup.h"

void answer_send(int socket, json_t *answer)
{
	AUTO_FREE char *line = json_line(answer);

	/* A client that does not read its answers loses them, and then its connection. */
	if (send(socket, line, strlen(line), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		shutdown(socket, SHUT_RDWR);
	json_decref(answer);
}

void answer_succeed(int socket, json_t *fields)
{
	json_t *answer = json_pack("{sb}", "ok", true);

	json_object_update_new(answer, fields);
	answer_send(socket, answer);
}

void answer_refuse(int socket, const char *reason)
{
	answer_send(socket, json_pack("{sb so}", "ok", false, "error", json_text(reason)));
}
