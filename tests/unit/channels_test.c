/* The warden between jailsh and the init, which the test plays. */
#include <signal.h>

#include "libexec/warden/channels.h"
#include "tests/unit/fake_monitor.h"

static int init, null, times_empty;

static void count_empty(void)
{
	times_empty++;
}

static void start(void)
{
	static int none[WARDEN_FDS];
	int theirs;

	memset(none, -1, sizeof(none));
	fake_start("");
	meter_start(none, NULL);
	null = open("/dev/null", O_RDWR | O_CLOEXEC);
	init = connection(&theirs);
	channels_start(&(struct channels_setup){ theirs, null, getuid(), 0, do_nothing, do_nothing,
						 do_nothing, count_empty });
}

static int open_channel(void)
{
	int theirs;
	const int ours = connection(&theirs);

	channels_add(theirs, false);
	return ours;
}

/* Returns a new channel, which is the only one. */
static int begin(void)
{
	if (!init)
		start();
	fake_reset();
	channels_end(NULL);
	fake_reset();
	assert_silent(init);
	assert_null(loop_ended());
	return open_channel();
}

static void say(int socket, struct message message)
{
	for (size_t i = 0; i < RUN_FDS; i++)
		message.fds[i] = null;
	assert_int_equal(message_send(socket, &message), 0);
	settle();
}

static struct message hear(int socket, uint32_t type)
{
	struct message message = { 0 };

	assert_int_equal(message_receive(socket, &message), 1);
	assert_int_equal(message.type, type);
	message_close(&message);
	return message;
}

static void hear_text(int socket, uint32_t type, const char *part)
{
	const struct message message = hear(socket, type);

	assert_contains(message.text.text, part);
}

static void send_command(int jailsh, const char *text)
{
	struct message message = { .type = MSG_RUN, .command.length = (uint32_t)strlen(text) };

	memcpy(message.command.start, text, strlen(text));
	say(jailsh, message);
}

/* Returns the channel's number. */
static uint64_t run(int jailsh, const char *text)
{
	send_command(jailsh, text);
	return hear(init, MSG_RUN).channel;
}

static void end_command(uint64_t channel, int status)
{
	say(init,
	    (struct message){ .type = MSG_EXITED, .channel = channel, .outcome.status = status });
}

TEST(a_command_is_logged_as_text_and_its_exit_comes_back)
{
	AUTO_CLOSE int jailsh = begin();
	const uint64_t channel = run(jailsh, "echo \033[2K");

	assert_fields(last_event(), "{'event':'command', 'command':'echo \\\\x1b[2K', 'bytes':9}");
	assert_silent(jailsh);
	end_command(channel, 3 << 8);
	assert_fields(last_event(), "{'event':'exit', 'status':3}");
	assert_int_equal(hear(jailsh, MSG_EXITED).outcome.status, 3 << 8);
	assert_closed(jailsh);
}

TEST(a_jail_is_not_empty_while_a_command_runs_that_the_init_has_yet_to_hear_of)
{
	AUTO_CLOSE int jailsh = begin();
	const uint64_t channel = run(jailsh, "a");

	end_command(0, 0);
	assert_silent(jailsh);
	end_command(channel, 0);
	assert_int_equal(times_empty, 0);
	end_command(0, 0);
	assert_int_equal(times_empty, 1);
}

TEST(a_command_that_cannot_be_logged_does_not_run)
{
	AUTO_CLOSE int jailsh = begin();

	fake.refusal = "the disk is full";
	send_command(jailsh, "true");
	hear_text(jailsh, MSG_REFUSED, "the disk is full");
	assert_silent(init);
}

TEST(a_channel_hears_and_signals_only_its_own_command)
{
	AUTO_CLOSE int first = begin();
	AUTO_CLOSE int second = open_channel();
	const uint64_t one = run(first, "a"), two = run(second, "b");

	assert_int_not_equal(one, two);
	say(first, (struct message){ .type = MSG_SIGNAL, .channel = two, .signal = SIGINT });
	assert_int_equal(hear(init, MSG_SIGNAL).channel, one);
	end_command(two, 0);
	hear(second, MSG_EXITED);
	assert_silent(first);
}

TEST(a_message_out_of_turn_ends_the_channel)
{
	static const uint32_t types[] = { MSG_SIGNAL, MSG_ACTIVE, MSG_EXITED, MSG_PTY, MSG_OK };

	for (size_t i = 0; i < COUNT(types); i++) {
		AUTO_CLOSE int jailsh = begin();

		say(jailsh, (struct message){ .type = types[i] });
		hear_text(jailsh, MSG_REFUSED, "out of turn");
		assert_fields(last_event(), "{'event':'refusal'}");
		assert_closed(jailsh);
	}
}

TEST(a_second_command_on_a_channel_kills_the_first)
{
	AUTO_CLOSE int jailsh = begin();

	run(jailsh, "a");
	send_command(jailsh, "b");
	assert_int_equal(hear(init, MSG_SIGNAL).signal, SIGKILL);
	assert_silent(init);
	assert_closed(jailsh);
}

TEST(a_command_dies_with_its_jailsh_and_its_exit_is_still_logged)
{
	const int jailsh = begin();
	const uint64_t channel = run(jailsh, "sleep 9");

	close(jailsh);
	settle();
	assert_int_equal(hear(init, MSG_SIGNAL).signal, SIGKILL);
	end_command(channel, SIGKILL);
	assert_fields(last_event(), "{'event':'exit', 'signal':9}");
}

TEST(a_terminal_comes_from_the_init_before_the_command)
{
	AUTO_CLOSE int jailsh = begin();

	say(jailsh, (struct message){ .type = MSG_WANT_PTY });
	say(init, (struct message){ .type = MSG_PTY, .channel = hear(init, MSG_WANT_PTY).channel });
	hear(jailsh, MSG_PTY);
	run(jailsh, "top");
}

TEST(a_jail_has_a_most_number_of_channels)
{
	int all[CHANNELS_MAX] = { begin() };

	for (size_t i = 1; i < CHANNELS_MAX; i++)
		all[i] = open_channel();

	AUTO_CLOSE int extra = open_channel();
	hear_text(extra, MSG_REFUSED, "most channels");
	run(all[CHANNELS_MAX - 1], "true");
	for (size_t i = 0; i < CHANNELS_MAX; i++)
		close(all[i]);
}

TEST(the_end_of_the_jail_is_told_to_each_running_command)
{
	AUTO_CLOSE int running = begin();
	AUTO_CLOSE int idle = open_channel();

	run(running, "sleep 9");
	assert_int_equal(channels_end("goodbye"), 2);
	hear_text(running, MSG_NOTICE, "goodbye");
	assert_int_equal(hear(running, MSG_EXITED).outcome.status, SIGKILL);
	assert_fields(last_event(), "{'event':'exit', 'signal':9}");
	assert_closed(idle);
}

/* The last, since the wait outlasts it. */
TEST(a_command_waits_while_the_log_is_over_its_budget)
{
	AUTO_CLOSE int first = begin();
	AUTO_CLOSE int second = open_channel();

	fake.wait_ms = 3600000;

	const uint64_t channel = run(first, "a");
	send_command(second, "b");
	assert_silent(init);
	assert_silent(second);
	end_command(channel, 0);
	hear(first, MSG_EXITED);
}

RUN_TESTS(T(a_command_is_logged_as_text_and_its_exit_comes_back),
	  T(a_jail_is_not_empty_while_a_command_runs_that_the_init_has_yet_to_hear_of),
	  T(a_command_that_cannot_be_logged_does_not_run),
	  T(a_channel_hears_and_signals_only_its_own_command),
	  T(a_message_out_of_turn_ends_the_channel),
	  T(a_second_command_on_a_channel_kills_the_first),
	  T(a_command_dies_with_its_jailsh_and_its_exit_is_still_logged),
	  T(a_terminal_comes_from_the_init_before_the_command),
	  T(a_jail_has_a_most_number_of_channels),
	  T(the_end_of_the_jail_is_told_to_each_running_command),
	  T(a_command_waits_while_the_log_is_over_its_budget))
