#include "libexec/warden/ring.h"

#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

static size_t page(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

int ring_open(struct ring *ring, int map, size_t size)
{
	if (map < 0)
		return -1;
	/* A page for each side's position, and then the data, which is mapped twice. */
	*ring = (struct ring){
		map, size, mmap(NULL, page(), PROT_READ | PROT_WRITE, MAP_SHARED, map, 0),
		mmap(NULL, page() + 2 * size, PROT_READ, MAP_SHARED, map, (off_t)page())
	};
	return ring->consumer == MAP_FAILED || ring->producer == MAP_FAILED ? -1 : 0;
}

bool ring_take(const struct ring *ring, void *record, size_t size)
{
	unsigned long *consumed = ring->consumer;
	const unsigned long at = *consumed;
	const char *header = (const char *)ring->producer + page() + at % ring->size;

	if (at == __atomic_load_n((const unsigned long *)ring->producer, __ATOMIC_ACQUIRE))
		return false;

	const uint32_t length = __atomic_load_n((const uint32_t *)header, __ATOMIC_ACQUIRE);
	if (length & BPF_RINGBUF_BUSY_BIT)
		return false;
	memset(record, 0, size);
	memcpy(record, header + BPF_RINGBUF_HDR_SZ, MIN(size, length));
	__atomic_store_n(consumed, at + BPF_RINGBUF_HDR_SZ + roundup(length, 8U), __ATOMIC_RELEASE);
	return true;
}
