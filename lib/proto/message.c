#include "lib/proto/message.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/proto/bpf.h"

#define HEADER_SIZE offsetof(struct message, text)
#define SIZE(member) sizeof(((struct message *)0)->member)
#define BODY(member) .size = (HEADER_SIZE + SIZE(member))
#define NO_BODY .size = HEADER_SIZE
#define END(string) (offsetof(struct message, string) + SIZE(string) - 1)
#define AT_MOST(member, most) .bounded = offsetof(struct message, member), .bound = (most)
#define LOGIN                                                                                      \
	BODY(login), .ends = { END(login.account), END(login.service), END(login.source),          \
			       END(login.key) }
#define PLAN                                                                                       \
	BODY(plan), AT_MOST(plan.group_count, GROUPS_MAX),                                         \
		.ends = { END(plan.account), END(plan.label), END(plan.shell), END(plan.banner) }
#define NEWS BODY(news), .ends = { END(news.id), END(news.text) }
#define NET_EVENT                                                                                  \
	BODY(net_event), AT_MOST(net_event.verdict, NET_VERDICTS - 1),                             \
		.ends = { END(net_event.name), END(net_event.server_name) }

/* clang-format off */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the table below gives them in order */
static const struct shape {
	size_t size;
	unsigned fds;
	size_t ends[7]; /* the last byte of each string, which becomes its NUL */
	size_t bounded; /* the place of a count, which may not exceed `bound` */
	uint32_t bound;
} shapes[MSG_TYPE_END] = {
	[MSG_REFUSED] = { BODY(text), .ends = { END(text.text) } },
	[MSG_OK] = { NO_BODY },
	[MSG_OPEN] = { LOGIN },
	[MSG_OPENED] = { BODY(later) },
	[MSG_ATTACH] = { LOGIN },
	[MSG_ENTER] = { BODY(pid) },
	[MSG_ENTRY] = { NO_BODY, ENTRY_FDS },
	[MSG_JOIN] = { LOGIN, .fds = 1 },
	[MSG_RELOAD] = { NO_BODY, 1 },
	[MSG_PLAN] = { PLAN, .fds = PLAN_FDS },
	[MSG_SETTINGS] = { PLAN, .fds = 1 },
	[MSG_LISTENER] = { NO_BODY, 1 },
	[MSG_WANT_PTY] = { NO_BODY },
	[MSG_PTY] = { NO_BODY, 1 },
	[MSG_RUN] = { BODY(command), RUN_FDS },
	[MSG_SIGNAL] = { BODY(signal) },
	[MSG_ACTIVE] = { NO_BODY },
	[MSG_NOTICE] = { BODY(text), .ends = { END(text.text) } },
	[MSG_EXITED] = { BODY(outcome) },
	[MSG_RECORD] = { NO_BODY, RECORD_FDS },
	[MSG_OVERFLOW] = { NO_BODY },
	[MSG_BROKER] = { BODY(broker), BROKER_FDS,
		.ends = { END(broker.proxy), END(broker.proxy_password) } },
	[MSG_RULES] = { BODY(bandwidth), 1 },
	[MSG_NET_DENIED] = { NET_EVENT },
	[MSG_NET_CONNECTION] = { NET_EVENT },
	[MSG_DEPUTE] = { BODY(deputed), 2, { END(deputed.paths[0]), END(deputed.paths[1]) } },
	[MSG_DEPUTED] = { BODY(error) },
	[MSG_COVER] = { BODY(cover), COVER_FDS, AT_MOST(cover.group_count, GROUPS_MAX) },
	[MSG_COVER_RULES] = { NO_BODY, 1 },
	[MSG_COVER_PLACE] = { BODY(place), 1, { END(place.path) } },
	[MSG_KEEP] = { BODY(keep), 1, AT_MOST(keep.group_count, GROUPS_MAX),
		.ends = { END(keep.account), END(keep.workspace), END(keep.revision), END(keep.cause) } },
	[MSG_KEPT] = { BODY(kept), .ends = { END(kept.problem.text), END(kept.left_out.text),
		END(kept.commit), END(kept.before) } },
	[MSG_PAUSE] = { NO_BODY },
	[MSG_RESUME] = { NO_BODY },
	[MSG_ADMIN] = { BODY(request), .ends = { END(request.reason), END(request.text) } },
	[MSG_TOOL] = { BODY(tool), .ends = { END(tool.account), END(tool.caller), END(tool.words) } },
	[MSG_TOOL_VERDICT] = { NEWS },
	[MSG_TOOL_PIPES] = { NO_BODY, RUN_LAUNCH },
	[MSG_WARDEN_ID] = { BODY(uid) },
	[MSG_WARDEN] = { BODY(warden), WARDEN_FDS, { END(warden.id), END(warden.account) } },
	[MSG_ANSWER] = { BODY(answer), .ends = { END(answer.text) } },
	[MSG_ANSWER_FILE] = { BODY(answer), 1, { END(answer.text) } },
	[MSG_LOGIN] = { BODY(result), 1, { END(result.text) } },
	[MSG_POLICY] = { NO_BODY, 1 },
	[MSG_NEWS] = { NEWS },
	[MSG_GRANTED] = { BODY(granted), .ends = { END(granted.id) } },
	[MSG_TOOL_READY] = { NEWS, .fds = 1 },
	[MSG_CALL] = { BODY(call), .ends = { END(call.path) } },
	[MSG_CLOSING] = { .size = offsetof(struct message, parting.has_stderr), PARTING_ARGUMENTS },
	[MSG_FAILING] = { BODY(parting), PARTING_FDS, { END(parting.directory) } },
	[MSG_PROGRAM] = { BODY(program), .ends = { END(program.path) } },
	[MSG_TRANSFER] = { BODY(transfer), .ends = { END(transfer.path), END(transfer.to) } },
	[MSG_CLIENT] = { NO_BODY, 1 },
	[MSG_QUESTION] = { BODY(request), 1 },
	[MSG_END] = { BODY(text), .ends = { END(text.text) } },
	[MSG_TASK] = { BODY(task), 1, AT_MOST(task.task, TASKS - 1) },
	[MSG_DONE] = { BODY(result), .ends = { END(result.text) } },
	[MSG_DONE_FILE] = { BODY(result), 1, { END(result.text) } },
	[MSG_HOLD] = { BODY(hold) },
	[MSG_PLAN_FD] = { BODY(slot), 1 },
	[MSG_PIECE] = { BODY(piece), 1, { END(piece.name) } },
	[MSG_GATE] = { NO_BODY, GATE_FDS },
	[MSG_GATED] = { NO_BODY, GATED_FDS },
	[MSG_DEVICES] = { NO_BODY, FILTER_FDS },
	[MSG_WATCH] = { BODY(pid_namespace), FILTER_FDS },
	[MSG_WATCHING] = { NO_BODY, WATCHING_FDS },
	[MSG_AUTHORITY] = { BODY(uid), 1 },
	[MSG_AUTHORITY_MADE] = { NO_BODY, MADE_FDS },
	[MSG_BRIEF] = { BODY(uid), PROXY_FDS },
	[MSG_SERVE] = { BODY(serve), SERVE_FDS, { END(serve.file) }, AT_MOST(serve.group_count, GROUPS_MAX) },
	[MSG_PROXY_END] = { NO_BODY },
	[MSG_LINK] = { NO_BODY, 1 },
	[MSG_INTERCEPTED] = { NET_EVENT, .fds = 1 },
	[MSG_DIAL] = { NET_EVENT, .fds = 1 },
	[MSG_WANT_VALUE] = { BODY(text), .ends = { END(text.text) } },
	[MSG_VALUE] = { NO_BODY, 1 },
	[MSG_ASK] = { BODY(request), .ends = { END(request.text) } },
	[MSG_WITHDRAW] = { BODY(text), .ends = { END(text.text) } },
	[MSG_USE] = { BODY(use), AT_MOST(use.outcome, USE_OUTCOMES - 1),
		.ends = { END(use.credential), END(use.method), END(use.host), END(use.path),
		END(use.refs), END(use.explanation), END(use.setting) } },
};
/* clang-format on */

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
};

int packet_send(int socket, const struct iovec *data, size_t count, const int *fds, size_t fd_count)
{
	const size_t fd_bytes = fd_count * sizeof(int);
	struct msghdr packet = { .msg_iov = (struct iovec *)data, .msg_iovlen = count };
	union control control = { .space = { 0 } };

	if (fd_bytes) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(fd_bytes);
		memcpy(control.space + CMSG_LEN(0), fds, fd_bytes);
		packet.msg_control = &control;
		packet.msg_controllen = CMSG_SPACE(fd_bytes);
	}
	if (TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) >= 0)
		return 0;
	errno = errno == ECONNRESET ? EPIPE : errno;
	return -1;
}

int message_send(int socket, const struct message *message)
{
	static const uint32_t version = PROTOCOL_VERSION;
	const struct iovec data[] = {
		{ (void *)&version, sizeof(version) },
		{ (char *)message + sizeof(version), shapes[message->type].size - sizeof(version) },
	};

	return packet_send(socket, data, COUNT(data), message->fds, shapes[message->type].fds);
}

int message_send_bare(int socket, uint32_t type)
{
	return message_send(socket, &(struct message){ .type = type });
}

int message_send_text(int socket, uint32_t type, uint64_t channel, const char *text)
{
	struct message message = { .type = type, .channel = channel };

	text_copy(message.text.text, sizeof(message.text.text), text);
	return message_send(socket, &message);
}

void message_give_up(int socket, const char *what)
{
	struct error err;

	fail_errno(&err, "%s", what);
	message_send_text(socket, MSG_REFUSED, 0, err.text);
	_exit(1);
}

static void collect_fds(struct msghdr *packet, struct message *message)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(packet); part; part = CMSG_NXTHDR(packet, part)) {
		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t at = 0; CMSG_LEN(at) < part->cmsg_len; at += sizeof(int)) {
			int fd;

			memcpy(&fd, CMSG_DATA(part) + at, sizeof(fd));
			if (message->fd_count < MESSAGE_FDS_MAX)
				message->fds[message->fd_count++] = fd;
			else
				close(fd);
		}
	}
}

/* Returns 0 or the errno that says what is wrong. */
static int validate(struct message *message, size_t size, int flags)
{
	if (size >= HEADER_SIZE && message->version != PROTOCOL_VERSION &&
	    message->type != MSG_REFUSED)
		return EPROTONOSUPPORT;
	/* The kernel dropped descriptors although our buffer had room: we are out of open files. */
	if (flags & MSG_CTRUNC && message->fd_count < MESSAGE_FDS_MAX)
		return EMFILE;

	const struct shape *shape = &shapes[message->type < MSG_TYPE_END ? message->type : 0];
	uint32_t count;

	memcpy(&count, (char *)message + shape->bounded, sizeof(count));
	if (flags & (MSG_TRUNC | MSG_CTRUNC) || size != shape->size ||
	    message->fd_count != shape->fds || (shape->bounded && count > shape->bound))
		return EPROTO;
	for (size_t i = 0; i < COUNT(shape->ends) && shape->ends[i]; i++)
		((char *)message)[shape->ends[i]] = '\0';
	return 0;
}

ssize_t packet_receive(int socket, struct iovec data, struct message *holder, int *flags)
{
	union control control;
	struct msghdr packet = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };
	ssize_t size;

	/* A peer that left with unread messages is reported once, ahead of what it still sent. */
	do
		size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
	while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size >= 0)
		collect_fds(&packet, holder);
	*flags = packet.msg_flags;
	return size;
}

int message_receive(int socket, struct message *message)
{
	int flags;

	memset(message, 0, sizeof(*message));

	const ssize_t size = packet_receive(
		socket, (struct iovec){ message, offsetof(struct message, fds) }, message, &flags);
	if (size < 0)
		return -1;

	const int problem = size ? validate(message, (size_t)size, flags) : 0;
	if (size && !problem)
		return 1;
	message_close(message);
	errno = problem;
	return size ? -1 : 0;
}

int message_expect(int socket, uint32_t type, const char *peer, int timeout_ms,
		   struct message *message, struct error *err)
{
	struct pollfd readable = { .fd = socket, .events = POLLIN };
	const long ready = TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms));

	const int got = ready <= 0 ? -1 : message_receive(socket, message);

	errno = ready == 0 ? ETIMEDOUT : got == 0 ? EPIPE : got > 0 ? EPROTO : errno;
	if (got <= 0)
		message->type = MSG_ANY;
	if (ready == 0)
		return fail(err, "%s did not answer within %d seconds", peer, timeout_ms / 1000);
	if (got < 0 && errno == EPROTONOSUPPORT)
		return fail(err, "%s is of another version of agentjail; log in again", peer);
	if (got <= 0)
		return got ? fail_errno(err, "hear from %s", peer)
			   : fail(err, "%s ended without an answer", peer);
	if (type == MSG_ANY ? message->type != MSG_REFUSED : message->type == type)
		return 0;
	message_close(message);
	if (message->type == MSG_REFUSED)
		return fail(err, "%s", message->text.text);
	return fail(err, "%s gave an unexpected answer", peer);
}

void message_close(struct message *message)
{
	while (message->fd_count)
		close_fd(&message->fds[--message->fd_count]);
}
