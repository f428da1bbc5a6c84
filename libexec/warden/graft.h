/*
 * The mounts behind a path grant: put into a live jail, and taken out so that the kernel confirms.
 */
#pragma once

#include "libexec/warden/jail.h"

/* Each has its parent held open, so that no rename can hide it from us. */
struct piece {
	enum piece_kind { PIECE_PLACE, PIECE_GRANTED, PIECE_COVER } kind;
	int parent;
	char *name;
	uint64_t mount; /* its id; 0 for a place */
};

struct graft {
	LIST_ENTRY(graft) link; /* from graft_add() until graft_remove() */
	struct piece *pieces;	/* in the order made */
	size_t count;
	bool covered; /* the coverer has a say in it */
};

/*
 * Shows the host's path, which lies within the ceiling's, at its own name. What `hide`, `read` and
 * `write` say of paths within it stays so. After a failure, graft_remove() clears up.
 */
int graft_add(struct jail *jail, const struct grant *grant, const char *ceiling,
	      struct graft *graft, struct error *err);

/*
 * Kills the processes that still use it, and returns how many. -1 means that something may still
 * have access, and that the jail, which is left frozen, must end.
 */
int graft_remove(struct jail *jail, struct graft *graft);

/* Opens PINS_DIR, before the agent could move it. */
int graft_find_pins(struct jail *jail);

/*
 * Does what the coverer has asked for the last name of `path`, in `dir`. What has gone needs
 * nothing.
 */
int graft_cover(struct jail *jail, enum cover_kind kind, int dir, const char *path);

/* covers.c: has the coverer let go of every directory, until the next covers_follow(). */
int covers_pause(struct jail *jail);

/* holders.c: kills those that use a granted mount. It may miss some; the unmount is the proof. */
int holders_kill(const struct jail *jail, const struct graft *graft);

/*
 * holders.c: gets the jail under its memory limit, largest process first. Left to itself, the
 * kernel does not wait for one victim to die before it takes the next, which may be the init.
 */
int holders_shrink(const struct jail *jail);

/* holders.c: the id of the mount that a descriptor is on, or 0. */
uint64_t mount_id(int proc_self, int fd);
