/*
 * Tries one thing and prints "ok" or the error's name. The tests run it in a jail and as a person,
 * and compare.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "lib/sys/landlock.h"

static int say(long result)
{
	puts(result < 0 ? strerrorname_np(errno) : "ok");
	return result < 0;
}

static long number(const char *text)
{
	return (long)strtoull(text, NULL, 0);
}

/* NAME[,NUMBER...]. Arguments that are left out are -1, which no call takes for a pointer. */
static long try_call(char *spec)
{
	const int call = seccomp_syscall_resolve_name(strsep(&spec, ","));
	long a[6];

	for (size_t i = 0; i < 6; i++)
		a[i] = spec ? number(strsep(&spec, ",")) : -1;
	errno = EDOM; /* this architecture has no such call */
	if (call < 0)
		return -1;

	const long result = syscall(call, a[0], a[1], a[2], a[3], a[4], a[5]);
	if (result == 0 && call == SYS_clone)
		_exit(0);
	return result;
}

static int calls(char **argv)
{
	for (; *argv; argv++) {
		printf("%s ", *argv);
		say(try_call(*argv));
	}
	return 0;
}

/* Makes one call again and again for five minutes, and prints each new result. */
static int repeat(char **argv)
{
	alarm(300);
	for (int last = -1;; usleep(10000)) {
		const int now = try_call(argv[0]) < 0 ? errno : 0;

		if (now != last &&
		    dprintf(STDOUT_FILENO, "%s\n", now ? strerrorname_np(now) : "ok") < 0)
			return 1;
		last = now;
	}
}

/* The result of getpid, through another ABI. */
static int foreign(char **argv)
{
#ifdef __x86_64__
	long result = 20;

	if (strcmp(argv[0], "x32") == 0)
		return say(syscall(0x40000000 | SYS_getpid));
	__asm__ volatile("int $0x80" : "+a"(result) : : "memory", "r8", "r9", "r10", "r11");
	return say(result);
#else
	(void)argv;
	return 77;
#endif
}

/* Types a space into the terminal on stdin, with the given request number. */
static int type(char **argv)
{
	return say(syscall(SYS_ioctl, 0, number(argv[0]), " "));
}

/* A TCP port on loopback, @NAME for an abstract socket, or a path. */
static int open_socket(const char *where, int (*join)(int, const struct sockaddr *, socklen_t))
{
	const struct sockaddr_in tcp = {
		AF_INET, htons((uint16_t)number(where)), { htonl(INADDR_LOOPBACK) }, { 0 }
	};
	struct sockaddr_un local = { .sun_family = AF_UNIX };
	const int fd = socket(tcp.sin_port ? AF_INET : AF_UNIX, SOCK_STREAM, 0), on = 1;

	if (fd < 0)
		return -1;
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
	if (tcp.sin_port)
		return join(fd, (const struct sockaddr *)&tcp, sizeof(tcp)) < 0 ? -1 : fd;
	strncpy(local.sun_path, where, sizeof(local.sun_path) - 1);
	if (where[0] == '@')
		local.sun_path[0] = '\0';
	return join(fd, (const struct sockaddr *)&local, sizeof(local)) < 0 ? -1 : fd;
}

static int bind_to(int fd, const struct sockaddr *address, socklen_t size)
{
	return bind(fd, address, size);
}

static int connect_to(int fd, const struct sockaddr *address, socklen_t size)
{
	return connect(fd, address, size);
}

/* Listens, goes into the background, prints its pid, and greets callers for five minutes. */
static int serve(char **argv)
{
	const int listener = open_socket(argv[0], bind_to);

	if (listener < 0 || listen(listener, 8) < 0)
		return say(-1);

	const pid_t server = fork();
	if (server)
		return server < 0 || printf("%d\n", server) < 0;
	for (int fd = 0; fd < 256; fd++)
		if (fd != listener)
			close(fd);
	(void)signal(SIGPIPE, SIG_IGN);
	alarm(300);
	for (int caller; (caller = accept(listener, NULL, NULL)) >= 0; close(caller))
		dprintf(caller, "%s\n", argv[1]);
	return 1;
}

/* Prints the server's greeting. */
static int call(char **argv)
{
	const int server = open_socket(argv[0], connect_to);
	char greeting[128] = "";

	if (server < 0 || read(server, greeting, sizeof(greeting) - 1) < 0)
		return say(-1);
	(void)fputs(greeting, stdout);
	return !greeting[0];
}

static int exec(char **argv)
{
	return say(execv(argv[0], argv));
}

/* Reads a file, and again under its own Landlock rules. Then a call that its own filter refuses. */
static int sandbox(char **argv)
{
	const uint64_t handled = FS_READ_FILE;
	const long rules = landlock_create_ruleset(&handled, sizeof(handled), 0);
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

	say(open(argv[0], O_RDONLY));
	if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EXDEV), SYS_getppid, 0) < 0 ||
	    seccomp_load(filter) < 0 || landlock_restrict_self(rules, 0) < 0)
		return say(-1);
	say(open(argv[0], O_RDONLY));
	say(syscall(SYS_getppid));
	return 0;
}

/* Starts up to COUNT sleeping children, and prints how many it got. They sleep for SECONDS. */
static int forks(char **argv)
{
	long started = 0;

	for (pid_t child; started < number(argv[0]) && (child = fork()) >= 0; started++) {
		if (child == 0) {
			closefrom(0);
			_exit((int)sleep((unsigned)number(argv[1])));
		}
	}
	printf("%ld\n", started);
	return started < number(argv[0]);
}

/* Touches MEGABYTES of memory, says so, and holds it for SECONDS. */
static int hog(char **argv)
{
	const size_t size = (size_t)number(argv[0]) << 20;
	volatile char *memory = malloc(size);

	for (size_t at = 0; memory && at < size; at += 4096)
		memory[at] = 1;
	say(memory ? 0 : -1);
	(void)fflush(stdout);
	sleep((unsigned)number(argv[1]));
	free((void *)memory);
	return 0;
}

/* Prints the nanoseconds that one of COUNT calls of getppid takes. */
static int time_calls(char **argv)
{
	const long count = number(argv[0]);
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%.1f\n",
	       ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
		       (double)count);
	return 0;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		int operands;
		int (*run)(char **argv);
	} probes[] = {
		{ "calls", 1, calls },	   { "repeat", 1, repeat },
		{ "foreign", 1, foreign }, { "type", 1, type },
		{ "serve", 2, serve },	   { "call", 1, call },
		{ "exec", 1, exec },	   { "forks", 2, forks },
		{ "hog", 2, hog },	   { "time-calls", 1, time_calls },
		{ "sandbox", 1, sandbox },
	};

	for (size_t i = 0; i < sizeof(probes) / sizeof(probes[0]); i++)
		if (argc >= 2 + probes[i].operands && strcmp(argv[1], probes[i].name) == 0)
			return probes[i].run(argv + 2);
	(void)fputs("probe: wrong usage\n", stderr);
	return 2;
}
