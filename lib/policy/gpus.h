/* What `device = @nvidia` and `@amd` stand for. Pure. */
#pragma once

/* Each list has paths or patterns, with spaces between them. */
struct gpu_maker {
	const char *name;      /* with its @ */
	const char *driver;    /* of the cards, in /sys/bus/pci/drivers */
	const char *nodes;     /* beside the cards' own render nodes */
	const char *sys;       /* beside the cards' own directories */
	const char *late_node; /* one that is made at first use, or NULL */
};

/* NULL if the value names none. */
const struct gpu_maker *gpu_maker(const char *value);

#define GPU_MAKERS "@nvidia or @amd"
