#include <fcntl.h>
#include <sys/socket.h>

#include "lib/proto/message.h"
#include "tests/unit/unit.h"

#define HEADER offsetof(struct message, text)

/* Sends raw bytes. Returns 0 if they are taken for a message, or else the errno. */
static int deliver(const struct message *sent, size_t size, struct message *got)
{
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	assert_int_equal(send(ends[0], sent, size, 0), size);

	const int result = message_receive(ends[1], got) == 1 ? 0 : errno;
	close(ends[0]);
	close(ends[1]);
	return result;
}

TEST(a_message_has_one_size_and_its_own_descriptors)
{
	struct message sent = { .version = PROTOCOL_VERSION, .type = MSG_SIGNAL }, got;

	for (size_t size = 1; size <= sizeof(sent); size += size < 64 ? 1 : 97)
		assert_int_equal(deliver(&sent, size, &got),
				 size == HEADER + sizeof(sent.signal) ? 0 : EPROTO);
	sent.type = MSG_RUN;
	assert_int_equal(deliver(&sent, HEADER + sizeof(sent.command), &got), EPROTO);
	sent.type = MSG_TYPE_END;
	assert_int_equal(deliver(&sent, HEADER, &got), EPROTO);
}

TEST(another_version_can_only_refuse)
{
	struct message sent = { .version = PROTOCOL_VERSION + 1, .type = MSG_OK }, got;

	assert_int_equal(deliver(&sent, HEADER, &got), EPROTONOSUPPORT);
	sent.type = MSG_REFUSED;
	assert_int_equal(deliver(&sent, HEADER + sizeof(sent.text), &got), 0);
}

TEST(strings_arrive_ended)
{
	struct message sent = { .version = PROTOCOL_VERSION, .type = MSG_OPEN }, got;

	memset(&sent.login, 'x', sizeof(sent.login));
	assert_int_equal(deliver(&sent, HEADER + sizeof(sent.login), &got), 0);
	assert_int_equal(strlen(got.login.account), sizeof(got.login.account) - 1);
	assert_int_equal(strlen(got.login.source), sizeof(got.login.source) - 1);
}

TEST(descriptors_arrive_cloexec_and_close_with_the_message)
{
	struct message got;
	struct error err;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
	for (int i = 0; i < 2; i++)
		assert_int_equal(
			message_send(ends[0], &(struct message){ .type = MSG_PTY, .fds = { 2 } }),
			0);
	assert_int_equal(message_expect(ends[1], MSG_PTY, "it", 0, &got, &err), 0);

	const int lowest = got.fds[0];
	assert_int_equal(fcntl(lowest, F_GETFD), FD_CLOEXEC);
	message_close(&got);
	assert_int_equal(message_expect(ends[1], MSG_OK, "it", 0, &got, &err), -1);
	assert_string_equal(err.text, "it gave an unexpected answer");
	assert_int_equal(fcntl(lowest, F_GETFD), -1);
}

RUN_TESTS(T(a_message_has_one_size_and_its_own_descriptors), T(another_version_can_only_refuse),
	  T(strings_arrive_ended), T(descriptors_arrive_cloexec_and_close_with_the_message))
