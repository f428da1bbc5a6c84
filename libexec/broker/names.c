#include "libexec/broker/names.h"

#include <sys/mman.h>
#include <sys/param.h>

#include "lib/base/text.h"
#include "lib/proto/jail_network.h"
#include "lib/sys/process.h"

/* Long after a client should have forgotten the address, it may stand for another name. */
#define REUSE_AFTER_MS ((uint64_t)10 * 60 * 1000)

static struct name_table *names;
static struct gate_table *gate;
static uint64_t used_ms[NAMES_MAX];
static unsigned count;

int names_open(int names_file, int gate_map)
{
	names = mmap(NULL, sizeof(*names), PROT_READ | PROT_WRITE, MAP_SHARED, names_file, 0);
	gate = mmap(NULL, sizeof(*gate), PROT_READ | PROT_WRITE, MAP_SHARED, gate_map, 0);
	if (names == MAP_FAILED || gate == MAP_FAILED)
		return -1;
	for (; count < NAMES_MAX && names->name[count][0]; count++) {
		names->name[count][NET_NAME_MAX - 1] = '\0';
		used_ms[count] = clock_ms();
	}
	return 0;
}

/* The gate only makes a refusal prompt. Each connection that it passes is judged in full. */
static void open_ports(const struct broker *broker, unsigned index)
{
	struct port_range ranges[GATE_RANGES] = { 0 };

	net_name_ports(&broker->rules, names->name[index], ranges, GATE_RANGES);
	memcpy(gate->ports[index], ranges, sizeof(ranges));
}

int names_admit(const struct broker *broker, const char *name)
{
	unsigned index = 0, oldest = 0;

	for (; index < count && !text_equal(names->name[index], name); index++)
		if (used_ms[index] < used_ms[oldest])
			oldest = index;
	if (index == NAMES_MAX && clock_ms() - used_ms[oldest] < REUSE_AFTER_MS)
		return -1;
	if (index == NAMES_MAX)
		index = oldest;
	count = MAX(count, index + 1);
	text_copy(names->name[index], sizeof(names->name[index]), name);
	used_ms[index] = clock_ms();
	open_ports(broker, index);
	return (int)index;
}

const char *names_use(unsigned index)
{
	if (index >= count)
		return "";
	used_ms[index] = clock_ms();
	return names->name[index];
}

void names_review(const struct broker *broker)
{
	for (unsigned index = 0; index < count; index++)
		open_ports(broker, index);
}

void names_count_bytes(unsigned direction, size_t bytes)
{
	names->relayed[direction] += bytes;
}
