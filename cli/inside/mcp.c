/* The Model Context Protocol on stdio: JSON-RPC, one message on each line. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

#include "cli/common/command.h"
#include "cli/inside/mcp_tools.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/memfile.h"
#include "lib/sys/process.h"
#include "lib/sys/spawn.h"

#define LINE_BYTES ((size_t)1024 * 1024)
#define OUTPUT_BYTES ((size_t)256 * 1024)
#define CALLS_MAX 16
#define REPLACEMENT "\xef\xbf\xbd"

enum {
	PARSE_ERROR = -32700,
	INVALID_REQUEST = -32600,
	NO_METHOD = -32601,
	INVALID_PARAMS = -32602
};

/* A tool that runs. One may wait for an admin while others are answered. */
static struct call {
	json_t *id;
	pid_t pid;
	int output;   /* its stdout and stderr */
	bool says_no; /* status 1 is an answer, and no error */
	char *text;
	size_t length; /* of all its output, of which `text` has the start */
} calls[CALLS_MAX];
static size_t call_count;

/* Releases `value`. */
static void respond(const json_t *id, const char *member, json_t *value)
{
	AUTO_JSON json_t *message =
		json_pack("{ss sO? so}", "jsonrpc", "2.0", "id", id, member, value);
	AUTO_FREE char *line = json_line(message);

	if (file_write_fd(STDOUT_FILENO, line, strlen(line)) < 0)
		exit(EXIT_NO);
}

static void refuse(const json_t *id, int code, const char *text)
{
	respond(id, "error", json_pack("{si ss}", "code", code, "message", text));
}

/* JSON holds only valid UTF-8. */
static void respond_text(const json_t *id, const char *bytes, size_t length, bool failed)
{
	AUTO_FREE char *text = xcalloc(length + 1, sizeof(REPLACEMENT));
	char *end = text;

	for (size_t at = 0; at < length;) {
		uint32_t code;
		const int size = bytes[at] ? text_decode(bytes + at, length - at, &code) : 0;

		end = size > 0 ? mempcpy(end, bytes + at, (size_t)size) : stpcpy(end, REPLACEMENT);
		at += size > 0 ? (size_t)size : 1;
	}
	respond(id, "result",
		json_pack("{s[{ss ss}] sb}", "content", "type", "text", "text", text, "isError",
			  failed));
}

static int start_call(const json_t *id, const struct strings *argv, const char *input)
{
	AUTO_CLOSE int from = input[0] ? memfile_make(input, strlen(input))
				       : open("/dev/null", O_RDONLY | O_CLOEXEC);
	int ends[2];

	errno = EBUSY;
	if (call_count == CALLS_MAX || from < 0 || lseek(from, 0, SEEK_SET) < 0 ||
	    pipe2(ends, O_CLOEXEC) < 0)
		return -1;

	AUTO_CLOSE int ours = ends[0], theirs = ends[1];
	const pid_t pid = fork();
	if (pid == 0 && dup2(from, STDIN_FILENO) >= 0 && dup2(theirs, STDOUT_FILENO) >= 0 &&
	    dup2(theirs, STDERR_FILENO) >= 0)
		execv(INSIDE_COMMAND, argv->item);
	if (pid == 0)
		_exit(127);
	if (pid < 0)
		return -1;
	calls[call_count++] = (struct call){ json_deep_copy(id),
					     pid,
					     take_fd(&ours),
					     text_equal(argv->item[1], "why"),
					     xcalloc(OUTPUT_BYTES + 100, 1),
					     0 };
	return 0;
}

static void call_tool(const json_t *id, const json_t *parameters)
{
	const json_t *arguments = json_object_get(parameters, "arguments");
	AUTO_STRINGS struct strings argv = { 0 };
	struct error err;
	const int known =
		mcp_command_line(json_get_text(parameters, "name"), arguments, &argv, &err);

	if (known == 0)
		refuse(id, INVALID_PARAMS, "there is no such tool");
	else if (known < 0 || (start_call(id, &argv, json_get_text(arguments, "stdin")) < 0 &&
			       fail_errno(&err, "start the tool")))
		respond_text(id, err.text, strlen(err.text), true);
}

static void end_call(struct call *call, bool cancelled)
{
	size_t kept = MIN(call->length, OUTPUT_BYTES);
	int status = 0;

	if (cancelled)
		kill(call->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(call->pid, &status, 0));
	status = shell_status(status);

	const bool failed = status > call->says_no;
	AUTO_FREE char *end = xformat("%s", kept < call->length ? "\n[the rest was cut off]" : "");
	if (failed || !kept)
		xappend(&end, "%s[exit status %d]",
			kept && (end[0] || call->text[kept - 1] != '\n') ? "\n" : "", status);
	kept = (size_t)(stpcpy(call->text + kept, end) - call->text);
	if (!cancelled)
		respond_text(call->id, call->text, kept, failed);
	close(call->output);
	json_decref(call->id);
	free(call->text);
	*call = calls[--call_count];
}

static void hear_call(struct call *call)
{
	char dropped[16384];
	const bool has_room = call->length < OUTPUT_BYTES;
	const ssize_t got = read(call->output, has_room ? call->text + call->length : dropped,
				 has_room ? OUTPUT_BYTES - call->length : sizeof(dropped));

	if (got > 0)
		call->length += (size_t)got;
	else
		end_call(call, false);
}

static json_t *greet(const json_t *parameters)
{
	static const char *const versions[] = { "2025-11-25", "2025-06-18", "2025-03-26",
						"2024-11-05" };
	const char *wanted = json_get_text(parameters, "protocolVersion");

	return json_pack(
		"{ss s{s{}} s{ss ss} ss}", "protocolVersion",
		text_among(wanted, versions, COUNT(versions)) ? wanted : versions[0],
		"capabilities", "tools", "serverInfo", "name", "agentjail", "version", VERSION,
		"instructions",
		"Your commands run in a jail. When a file is missing, a host cannot be reached or "
		"a call is refused, ask why, and then request what it names.");
}

static void take_line(const char *line, size_t length)
{
	AUTO_JSON json_t *message = json_loadb(line, length, 0, NULL);
	const json_t *id = json_object_get(message, "id"),
		     *parameters = json_object_get(message, "params");
	const char *method = json_get_text(message, "method");

	for (size_t i = call_count; text_equal(method, "notifications/cancelled") && i--;)
		if (json_equal(calls[i].id, json_object_get(parameters, "requestId")))
			end_call(&calls[i], true);
	/* A notification gets no answer, and nor does an empty line. */
	if ((method[0] && !id) || strspn(line, " \t\r") >= length)
		return;
	if (!method[0])
		refuse(id, message ? INVALID_REQUEST : PARSE_ERROR,
		       "send one JSON-RPC request on each line");
	else if (text_equal(method, "initialize"))
		respond(id, "result", greet(parameters));
	else if (text_equal(method, "ping"))
		respond(id, "result", json_object());
	else if (text_equal(method, "tools/list"))
		respond(id, "result", json_pack("{so}", "tools", mcp_list_tools()));
	else if (text_equal(method, "tools/call"))
		call_tool(id, parameters);
	else
		refuse(id, NO_METHOD, "there is no such method");
}

/* Returns 0 at the end of the input. */
static int hear_client(struct error *err)
{
	static char lines[LINE_BYTES + 1];
	static size_t used;
	const ssize_t got = read(STDIN_FILENO, lines + used, LINE_BYTES - used);
	size_t start = 0;

	if (got < 0)
		return fail_errno(err, "read from the client");
	used += (size_t)got;
	if (got == 0)
		lines[used++] = '\n';
	for (const char *end; (end = memchr(lines + start, '\n', used - start));) {
		take_line(lines + start, (size_t)(end - lines) - start);
		start = (size_t)(end - lines) + 1;
	}
	memmove(lines, lines + start, used -= start);
	return used == LINE_BYTES ? fail(err, "a message is longer than %zu bytes", LINE_BYTES)
				  : got > 0;
}

static int serve(const struct arguments *arguments, struct error *err)
{
	(void)arguments;
	for (int listening = 1; listening || call_count;) {
		struct pollfd sources[CALLS_MAX + 1] = { { listening ? STDIN_FILENO : -1, POLLIN,
							   0 } };

		for (size_t i = 0; i < call_count; i++)
			sources[i + 1] = (struct pollfd){ calls[i].output, POLLIN, 0 };
		if (TEMP_FAILURE_RETRY(poll(sources, call_count + 1, -1)) < 0)
			return fail_errno(err, "wait for the client");
		for (size_t i = call_count; i--;)
			if (sources[i + 1].revents)
				hear_call(&calls[i]);
		if (sources[0].revents && (listening = hear_client(err)) < 0)
			return -1;
	}
	return EXIT_YES;
}

const struct command_spec mcp_command = {
	.name = "mcp",
	.synopsis = "",
	.summary = "Serve these commands to a model, over MCP on stdio",
	.help = "Offers status, why, request, release and each of the admin's tools to an MCP "
		"client.\n"
		"Give the client the command \"agentjail mcp\", or \"ssh NAME@HOST agentjail "
		"mcp\".\n",
	.run = serve,
};
