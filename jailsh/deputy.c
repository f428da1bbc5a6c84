/*
 * The one thread of the init that is under no list. It passes the list's listener to the warden,
 * which the rest of the init may no longer be able to do. Then it ends, or stays for modes.c.
 */
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <time.h>

#include "jailsh/jailsh.h"
#include "lib/cleanup.h"
#include "lib/process.h"

#define STACK_SIZE ((size_t)256 * 1024)

static struct {
	const struct confinement *jail;
	pthread_t thread;
	sem_t listening, passed;
	int listener;
} deputy;

static bool stays(void)
{
	return deputy.jail->modes.len > 0;
}

/* The call that would wake us may itself be waiting for the warden. */
static void await_listener(void)
{
	struct timespec soon;

	do {
		clock_gettime(CLOCK_REALTIME, &soon);
		soon.tv_sec++;
	} while (sem_timedwait(&deputy.listening, &soon) < 0);
}

static void *serve(void *none)
{
	AUTO_CLOSE int warden = deputy.jail->deputy;
	struct message order;

	if (stays() && load_filter(&deputy.jail->guard) < 0)
		message_give_up(PARENT_FD, "load seccomp in the deputy");
	await_listener();
	if (message_send(warden,
			 &(struct message){ .type = MSG_LISTENER, .fds = { deputy.listener } }) < 0)
		message_give_up(PARENT_FD, "pass the seccomp listener to the warden");
	close(deputy.listener);
	sem_post(&deputy.passed);
	while (stays() && message_receive(warden, &order) > 0) {
		order.change.error = change_mode(&order.change) < 0 ? errno : 0;
		message_send(warden, &order);
	}
	return none;
}

int deputy_start(struct confinement *jail)
{
	pthread_attr_t attributes;

	deputy.jail = jail;
	if (sem_init(&deputy.listening, 0, 0) < 0 || sem_init(&deputy.passed, 0, 0) < 0 ||
	    (errno = pthread_attr_init(&attributes)) ||
	    (errno = pthread_attr_setstacksize(&attributes, STACK_SIZE)) ||
	    (errno = pthread_create(&deputy.thread, &attributes, serve, NULL)))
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
	/* Before any command starts, the deputy is either under the guard or gone. */
	if (stays())
		return (int)TEMP_FAILURE_RETRY(sem_wait(&deputy.passed));
	return (errno = pthread_join(deputy.thread, NULL)) ? -1 : 0;
}
