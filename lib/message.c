#include "lib/message.h"

#include <poll.h>
#include <stddef.h>
#include <sys/socket.h>

#include "lib/cleanup.h"
#include "lib/text.h"

#define HEADER_SIZE offsetof(struct message, text)
#define BODY(member) sizeof(((struct message *)0)->member)
#define TERMINATE(string) ((string)[sizeof(string) - 1] = '\0')

static const struct {
	size_t body;
	unsigned fds;
} shapes[MSG_TYPE_END] = {
	[MSG_REFUSED] = { BODY(text), 0 },
	[MSG_OPEN] = { BODY(login), 0 },
	[MSG_OPENED] = { BODY(later), 0 },
	[MSG_ATTACH] = { BODY(login), 0 },
	[MSG_JOIN] = { BODY(login), 1 },
	[MSG_ENTER] = { BODY(pid), 0 },
	[MSG_ENTRY] = { 0, ENTRY_FDS },
	[MSG_PLAN] = { BODY(plan), PLAN_FDS },
	[MSG_PTY] = { 0, 1 },
	[MSG_RUN] = { BODY(command), RUN_FDS },
	[MSG_SIGNAL] = { BODY(signal), 0 },
	[MSG_NOTICE] = { BODY(text), 0 },
	[MSG_EXITED] = { BODY(outcome), 0 },
};

union control {
	struct cmsghdr header;
	char space[CMSG_SPACE(MESSAGE_FDS_MAX * sizeof(int))];
};

int message_send(int socket, const struct message *message)
{
	static const uint32_t version = PROTOCOL_VERSION;
	const size_t fd_bytes = shapes[message->type].fds * sizeof(int);
	struct iovec data[] = {
		{ (void *)&version, sizeof(version) },
		{ (char *)message + sizeof(version),
		  HEADER_SIZE - sizeof(version) + shapes[message->type].body },
	};
	struct msghdr packet = { .msg_iov = data, .msg_iovlen = COUNT(data) };
	union control control = { .space = { 0 } };

	if (fd_bytes) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(fd_bytes);
		memcpy(control.space + CMSG_LEN(0), message->fds, fd_bytes);
		packet.msg_control = &control;
		packet.msg_controllen = CMSG_SPACE(fd_bytes);
	}
	return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

int message_send_bare(int socket, enum message_type type)
{
	return message_send(socket, &(struct message){ .type = type });
}

int message_send_text(int socket, enum message_type type, uint64_t channel, const char *text)
{
	struct message message = { .type = type, .channel = channel };

	text_copy(message.text.text, sizeof(message.text.text), text);
	return message_send(socket, &message);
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
	if (flags & (MSG_TRUNC | MSG_CTRUNC) || message->type == 0 ||
	    message->type >= MSG_TYPE_END || size != HEADER_SIZE + shapes[message->type].body ||
	    message->fd_count != shapes[message->type].fds)
		return EPROTO;

	if (message->type == MSG_REFUSED || message->type == MSG_NOTICE) {
		TERMINATE(message->text.text);
	} else if (message->type == MSG_OPEN || message->type == MSG_ATTACH ||
		   message->type == MSG_JOIN) {
		TERMINATE(message->login.account);
		TERMINATE(message->login.service);
		TERMINATE(message->login.source);
		TERMINATE(message->login.key);
	} else if (message->type == MSG_PLAN) {
		TERMINATE(message->plan.account);
		TERMINATE(message->plan.label);
		TERMINATE(message->plan.shell);
		TERMINATE(message->plan.banner);
		if (message->plan.group_count > GROUPS_MAX)
			return EPROTO;
	}
	return 0;
}

int message_receive(int socket, struct message *message)
{
	union control control;
	struct iovec data = { message, offsetof(struct message, fds) };
	struct msghdr packet = { .msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };
	ssize_t size;

	memset(message, 0, sizeof(*message));
	/* A peer that left with unread messages is reported once, ahead of what it still sent. */
	do
		size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
	while (size < 0 && (errno == EINTR || errno == ECONNRESET));
	if (size < 0)
		return -1;
	collect_fds(&packet, message);

	const int problem = size ? validate(message, (size_t)size, packet.msg_flags) : 0;
	if (size && !problem)
		return 1;
	message_close(message);
	errno = problem;
	return size ? -1 : 0;
}

int message_expect(int socket, enum message_type type, const char *peer, int timeout_ms,
		   struct message *message, struct error *err)
{
	struct pollfd readable = { .fd = socket, .events = POLLIN };
	const long ready = TEMP_FAILURE_RETRY(poll(&readable, 1, timeout_ms));

	if (ready == 0)
		return fail(err, "%s did not answer within %d seconds", peer, timeout_ms / 1000);

	const int got = ready < 0 ? -1 : message_receive(socket, message);
	if (got < 0 && errno == EPROTONOSUPPORT)
		return fail(err, "%s is of another version of agentjail; log in again", peer);
	if (got < 0)
		return fail_errno(err, "hear from %s", peer);
	if (got == 0)
		return fail(err, "%s ended without an answer", peer);
	if (message->type == type)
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
