#include "lib/policy/gpus.h"

#include <strings.h>

#include "lib/base/cleanup.h"

static const struct gpu_maker makers[] = {
	{ "@nvidia", "nvidia",
	  "/dev/nvidiactl /dev/nvidia[0-9]* /dev/nvidia-uvm /dev/nvidia-uvm-tools "
	  "/dev/nvidia-modeset",
	  "/sys/module/nvidia*/initstate /sys/module/nvidia*/version "
	  "/sys/devices/system/memory/block_size_bytes",
	  "/dev/nvidia-uvm" },
	/* Beside the topology, kfd lists the host's processes. */
	{ "@amd", "amdgpu", "/dev/kfd",
	  "/sys/module/amdgpu/initstate /sys/module/amdgpu/version "
	  "/sys/devices/virtual/kfd/kfd/topology",
	  NULL },
};

const struct gpu_maker *gpu_maker(const char *value)
{
	for (size_t i = 0; i < COUNT(makers); i++)
		if (strcasecmp(value, makers[i].name) == 0)
			return &makers[i];
	return NULL;
}
