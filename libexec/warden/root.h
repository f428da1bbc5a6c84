/* Staging the jail's root. Each part of it has a file of its own. */
#pragma once

#include "lib/store/device.h"
#include "libexec/warden/jail.h"
#include "libexec/warden/landlock.h"
#include "libexec/warden/tree.h"

struct stage {
	struct jail *jail;
	struct tree scratch; /* the sized tmpfs, of which the jail sees only `root` */
	struct tree root;    /* owned by the jail's root */
	struct tree own;     /* the same tree, for what the agent is to own */
	struct ruleset rules;
	char *home;
	unsigned covers;
	bool binds_usr; /* it is the host's own, and no overlay */
};

/* Returns the staged root, and the Landlock ruleset (some descriptor, without Landlock). */
int root_stage(struct jail *jail, int *root, int *ruleset, struct error *err);

/* Makes a directory, or covers the one that a `base` has with an empty one. */
int stage_empty_dir(struct stage *stage, const char *path, mode_t mode);

/* A mount that covers a place: empty if `readable`, and otherwise closed to all. */
int stage_mask(const struct stage *stage, int place, bool readable);

int stage_system(struct stage *stage, struct error *err);
int stage_kernel(const struct stage *stage, struct error *err);
int stage_root_user(struct stage *stage, struct error *err);
int stage_identity(struct stage *stage, struct error *err);
int stage_shares(struct stage *stage, struct error *err);
int stage_ceilings(struct stage *stage, struct error *err);
int stage_hidden(struct stage *stage, struct error *err);

/* Runs stage_kernel() within the jail's namespaces. */
int stage_kernel_inside(struct stage *stage, struct error *err);

/* Lets the cgroup open these devices and terminals, and no others. */
int device_filter_attach(int cgroup, const struct devices *devices);
