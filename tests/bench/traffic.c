/* Both ends of the network's benchmarks. A client sends how many bytes it wants, and gets them. */
#include <err.h>
#include <netdb.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static char buffer[256 * 1024];

static void answer(int client)
{
	uint64_t wanted;

	if (recv(client, &wanted, sizeof(wanted), MSG_WAITALL) != sizeof(wanted)) {
		close(client);
		return;
	}
	for (ssize_t sent = 1; wanted && sent > 0; wanted -= (uint64_t)sent)
		sent = send(client, buffer, MIN(wanted, sizeof(buffer)), MSG_NOSIGNAL);
}

static void serve(const struct addrinfo *at)
{
	const int listener = socket(at->ai_family, SOCK_STREAM, 0), events = epoll_create1(0);
	struct epoll_event ready = { EPOLLIN, { .fd = listener } };

	if (bind(listener, at->ai_addr, at->ai_addrlen) < 0 || listen(listener, SOMAXCONN) < 0 ||
	    epoll_ctl(events, EPOLL_CTL_ADD, listener, &ready) < 0)
		err(1, "listen");
	while (epoll_wait(events, &ready, 1, -1) == 1) {
		if (ready.data.fd != listener)
			answer(ready.data.fd);
		else if ((ready.data.fd = accept(listener, NULL, NULL)) >= 0)
			epoll_ctl(events, EPOLL_CTL_ADD, ready.data.fd, &ready);
	}
}

static void fetch(int server, uint64_t bytes)
{
	if (write(server, &bytes, sizeof(bytes)) < 0)
		err(1, "send");
	for (ssize_t got; bytes; bytes -= (uint64_t)got)
		if ((got = read(server, buffer, sizeof(buffer))) <= 0)
			err(1, "receive");
}

static int dial(const struct addrinfo *to, uint64_t bytes)
{
	const int server = socket(to->ai_family, SOCK_STREAM, 0);

	if (connect(server, to->ai_addr, to->ai_addrlen) < 0)
		err(1, "connect");
	fetch(server, bytes);
	return server;
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void hold(const struct addrinfo *to, long count)
{
	const int first = dial(to, 1);

	for (long i = 1; i < count; i++)
		dial(to, 1);
	for (int i = 0; i < count; i++)
		fetch(first + i, 1000);
	printf("%ld connections were open at once, and each of them answered\n", count);
}

/* serve PORT, or download|connect|hold HOST PORT COUNT. Times are microseconds. */
int main(int argc, char **argv)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM };
	struct addrinfo *peer;
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if ((argc != 3 && argc != 5) ||
	    getaddrinfo(argc == 3 ? NULL : argv[2], argv[argc == 3 ? 2 : 3], &hints, &peer))
		errx(2, "wrong usage, or no such host");

	const long count = strtol(argv[argc - 1], NULL, 10), start = microseconds();
	if (argc == 3) {
		serve(peer);
	} else if (strcmp(argv[1], "hold") == 0) {
		hold(peer, count);
	} else if (strcmp(argv[1], "download") == 0) {
		close(dial(peer, (uint64_t)count << 20));
		printf("%ld\n", microseconds() - start);
	} else {
		for (long i = 0; i < count; i++)
			close(dial(peer, 1));
		printf("%ld\n", (microseconds() - start) / count);
	}
	return 0;
}
