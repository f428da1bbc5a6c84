/* Reading a BPF ring buffer. Its descriptor is readable while it holds anything. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct ring {
	int map;
	size_t size;
	void *consumer;
	const void *producer;
};

/* Takes over the map, whose size is a power of two and at least a page. */
int ring_open(struct ring *ring, int map, size_t size);

/* Takes the oldest record, if there is one. What it lacks of `size` bytes is zero. */
bool ring_take(const struct ring *ring, void *record, size_t size);
