#include "jailsh/deputy.h"

#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>

#include "jailsh/deputy_calls.h"
#include "lib/base/cleanup.h"
#include "lib/proto/message.h"
#include "lib/sys/filter.h"
#include "lib/sys/process.h"
#include "lib/sys/strings_file.h"

#define STACK_SIZE ((size_t)256 * 1024)

static struct {
	const struct confinement *jail;
	sem_t listening, passed;
	int listener;
} deputy;

/* Poll, since the call that would wake us may itself be waiting for the monitor. */
static void await_listener(void)
{
	struct timespec soon;

	do {
		clock_gettime(CLOCK_REALTIME, &soon);
		soon.tv_sec++;
	} while (sem_timedwait(&deputy.listening, &soon) < 0);
}

static void serve_calls(int monitor)
{
	AUTO_STRINGS struct strings rules = { 0 };

	for (struct message order; message_receive(monitor, &order) > 0; message_close(&order)) {
		if (order.type == MSG_COVER_RULES) {
			strings_free(&rules);
			if (strings_read(order.fds[0], 0, &rules) < 0)
				message_give_up(PARENT_FD, "read the rules for names");
			continue;
		}

		const int error =
			deputy_make_call(&order.deputed, order.fds, &rules) < 0 ? errno : 0;
		message_close(&order);
		message_send(monitor, &(struct message){ .type = MSG_DEPUTED,
							 .channel = order.deputed.id,
							 .error = error });
	}
}

static void *serve(void *none)
{
	AUTO_CLOSE int monitor = deputy.jail->deputy;

	/* It takes each caller's umask, which the init must not get. */
	if (unshare(CLONE_FS) < 0 || load_filter(&deputy.jail->guard) < 0)
		message_give_up(PARENT_FD, "load seccomp in the deputy");
	await_listener();
	if (message_send(monitor,
			 &(struct message){ .type = MSG_LISTENER, .fds = { deputy.listener } }) < 0)
		message_give_up(PARENT_FD, "pass the seccomp listener to the monitor");
	close(deputy.listener);
	sem_post(&deputy.passed);
	serve_calls(monitor);
	return none;
}

int deputy_start(struct confinement *jail)
{
	pthread_attr_t attributes;
	pthread_t thread;

	deputy.jail = jail;
	if (sem_init(&deputy.listening, 0, 0) < 0 || sem_init(&deputy.passed, 0, 0) < 0 ||
	    (errno = pthread_attr_init(&attributes)) ||
	    (errno = pthread_attr_setstacksize(&attributes, STACK_SIZE)) ||
	    (errno = pthread_create(&thread, &attributes, serve, NULL)))
		return -1;
	return 0;
}

int deputy_load_list(const struct confinement *jail)
{
	deputy.listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
				       SECCOMP_FILTER_FLAG_NEW_LISTENER |
					       SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
				       &jail->filter);
	if (deputy.listener < 0 || sem_post(&deputy.listening) < 0)
		return -1;
	/* So that no command can inherit the listener. */
	return (int)TEMP_FAILURE_RETRY(sem_wait(&deputy.passed));
}
