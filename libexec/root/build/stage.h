/* The jail's root while it is being put together. */
#pragma once

#include "lib/sys/tree.h"
#include "libexec/root/build/jail.h"
#include "libexec/root/build/landlock.h"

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

/* Makes a directory, or covers the one that a `base` has with an empty one. */
int stage_empty_dir(struct stage *stage, const char *path, mode_t mode);

/* A mount that covers a place: empty if `readable`, and otherwise closed to all. */
int stage_mask(const struct stage *stage, int place, bool readable);
