#include "cli/grants/follow.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <termios.h>

#include "cli/common/colour.h"
#include "cli/common/command.h"
#include "cli/grants/pending.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/json.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/sys/spawn.h"

/* A key that comes sooner after a request is shown was meant for the one before. */
#define READING_US 400000
#define CTRL_C '\003'
#define CTRL_D '\004'

struct follower {
	FILE *news;
	json_t *queue;
	struct termios modes;
};

/* With `output`, it is away from the terminal, so that sudo leaves our keys alone. */
static pid_t start(const char *const *argv, int output)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t child = -1;

	(void)fflush(stdout);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (output >= 0)
		posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	errno = posix_spawn(&child, CLI_PATH, &actions, &attributes, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return errno ? -1 : child;
}

static bool succeeds(const char *const *argv)
{
	const pid_t child = start(argv, -1);
	int status = -1;

	return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

/* Returns false at the end of the news. */
static bool hear(struct follower *follower)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0, index;
	const json_t *each;

	if (getline(&line, &size, follower->news) <= 0)
		return false;

	AUTO_JSON json_t *entry = json_loads(line, 0, NULL);
	if (text_equal(json_get_text(entry, "state"), "waiting"))
		return json_array_append(follower->queue, entry) == 0;
	json_array_foreach(follower->queue, index, each)
		if (text_equal(json_get_text(each, "id"), json_get_text(entry, "id")))
			return json_array_remove(follower->queue, index) == 0;
	return true;
}

enum { KEY_GONE = -1, KEY_END = -2 };

/* Waits for one of `keys`, or until the first of the queue is another than `request`. */
static int read_key(struct follower *follower, const json_t *request, const char *keys)
{
	struct pollfd sources[] = { { fileno(follower->news), POLLIN, 0 },
				    { STDIN_FILENO, POLLIN, 0 } };
	struct termios raw = follower->modes;
	int result = 0;

	(void)fflush(stdout);
	raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
	raw.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	if (request) {
		usleep(READING_US);
		tcflush(STDIN_FILENO, TCIFLUSH);
	}
	while (!result) {
		char key = '\0';

		if (json_array_get(follower->queue, 0) != request)
			result = KEY_GONE;
		else if (TEMP_FAILURE_RETRY(poll(sources, COUNT(sources), -1)) < 0 ||
			 (sources[0].revents ? !hear(follower)
					     : read(STDIN_FILENO, &key, 1) != 1) ||
			 key == 'q' || key == CTRL_C || key == CTRL_D)
			result = KEY_END;
		else if (key && strchr(keys, key))
			result = (unsigned char)key;
	}
	tcsetattr(STDIN_FILENO, TCSANOW, &follower->modes);
	return result;
}

/* Allocated. */
static char *read_line(const char *prompt, const char *usual)
{
	char line[256] = "";

	printf("%s", prompt);
	(void)fflush(stdout);
	if (read(STDIN_FILENO, line, sizeof(line) - 1) < 0)
		line[0] = '\0';
	line[strcspn(line, "\n")] = '\0';
	return xstrdup(line[0] ? line : usual);
}

/* Returns whether that settles it. */
static bool act(const json_t *request, int key)
{
	const char *id = json_get_text(request, "id");
	AUTO_FREE char *text = key == 't'   ? read_line("For how long? [1h] ", "1h")
			       : key == 'n' ? read_line("Why not? The agent gets this: ", "")
					    : NULL;

	if (key == 'n')
		return succeeds(ARGV("agentjail", "deny", "--reason", text, id));
	if (key == 't')
		return succeeds(ARGV("agentjail", "approve", "--for", text, id));
	if (key == 'a' &&
	    !succeeds(ARGV("agentjail", "grant", "--always", "--",
			   json_get_text(request, "account"), json_get_text(request, "request"))))
		return false;
	/* A reload that gives it may have made the approval needless. */
	return key == 's' || succeeds(ARGV("agentjail", "approve", id)) || key == 'a';
}

static int show_and_read(struct follower *follower, const json_t *request)
{
	const bool is_grant = json_get_quantity(request, "seconds") != UNLIMITED;
	/* Otherwise what is shown is not the grant's own text. */
	const bool can_give = is_grant && !json_object_get(request, "masked") &&
			      !strchr(json_get_text(request, "request"), '\\');

	putchar('\n');
	pending_print(request, "waiting");
	print_tinted(TINT_HEADING, "[o]nce, %s%s[n]o, [s]kip or [q]uit?",
		     is_grant ? "for a [t]ime, " : "", can_give ? "[a]lways, " : "");
	putchar(' ');

	const int key = read_key(follower, request, can_give ? "otans" : is_grant ? "otns" : "ons");
	if (key > 0)
		printf("%c\n", key);
	else
		puts(key == KEY_GONE ? "It waits no longer." : "");
	return key;
}

int follow_requests(struct error *err)
{
	AUTO_JSON json_t *queue = json_array();
	struct follower follower = { .queue = queue };
	int ends[2], status = 0;

	if (tcgetattr(STDIN_FILENO, &follower.modes) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "prepare the terminal");

	const pid_t source = start(ARGV("agentjail", "requests", "--follow", "--json"), ends[1]);
	close(ends[1]);
	/* Unbuffered, so that poll() knows of each line. */
	if (source < 0 || !(follower.news = fdopen(ends[0], "r")) ||
	    setvbuf(follower.news, NULL, _IONBF, 0) != 0)
		return fail_errno(err, "run %s", CLI_PATH);
	puts("Waiting for requests. q quits.");
	for (int key = 0; key != KEY_END;) {
		AUTO_JSON json_t *request = json_incref(json_array_get(queue, 0));

		key = request ? show_and_read(&follower, request) : read_key(&follower, NULL, "");
		if (key > 0 && act(request, key))
			json_array_remove(queue, 0);
	}

	const bool failed = feof(follower.news);
	(void)fclose(follower.news);
	waitpid(source, &status, 0);
	return failed ? EXIT_NO : EXIT_YES;
}
