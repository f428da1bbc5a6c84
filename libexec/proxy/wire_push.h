/* The start of a git push: which refs it moves, as gitprotocol-pack(5) has it. Pure. */
#pragma once

#include <stdbool.h>

#include "lib/base/string_list.h"

/* All that precedes the pack must fit in this, also after inflating. */
#define HELD_MAX ((size_t)512 * 1024)

#define OBJECT_ID_MAX 64

struct push {
	struct push_command {
		char from[OBJECT_ID_MAX + 1], to[OBJECT_ID_MAX + 1];
		char *ref;
		bool deletes;
	} * commands;
	size_t count; /* 0 for the empty request with which git tries the way */
	struct strings options;
	bool wants_report, has_bands;
};

enum push_reading { PUSH_READ, PUSH_SHORT, PUSH_MALFORMED, PUSH_SIGNED };

/* `is_all` says that the body has no more bytes. Then nothing is PUSH_SHORT. */
enum push_reading wire_push(const char *bytes, size_t length, bool is_all, bool is_gzip,
			    struct push *push);

void push_free(struct push *push);
