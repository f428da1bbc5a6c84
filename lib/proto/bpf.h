/* To the BPF loader, and back. */
#pragma once

enum {
	MSG_WATCH = 27,
	MSG_WATCHING,
};

enum { WATCH_CGROUP, WATCH_RULES, WATCH_FDS };
enum { WATCHING_EVENTS, WATCHING_LOSSES, WATCHING_FDS };
