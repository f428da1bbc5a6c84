/* Lets a jail's cgroup open the listed character devices and its terminals, and no others. */
#include <linux/bpf.h>
#include <linux/major.h>

#include <bpf/bpf_helpers.h>

#include "lib/proto/gate.h"

#define PTMX_MINOR 2

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 512);
	__type(key, struct device_key);
	__type(value, __u8);
} devices SEC(".maps");

SEC("cgroup/dev")
int filter(struct bpf_cgroup_dev_ctx *device)
{
	const struct device_key key = { device->major, device->minor };

	return device->access_type & BPF_DEVCG_DEV_CHAR &&
	       (key.major == UNIX98_PTY_SLAVE_MAJOR ||
		(key.major == TTYAUX_MAJOR && key.minor == PTMX_MINOR) ||
		bpf_map_lookup_elem(&devices, &key));
}
