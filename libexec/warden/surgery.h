/* Changing the mounts of a live jail, from within its mount namespace. */
#pragma once

#include "lib/sys/freezer.h"
#include "libexec/warden/graft.h"

/* One change. Between entering and leaving, no path of the host means anything. */
struct surgery {
	struct jail *jail;
	struct graft *graft;
	struct pause pause;
	int root;
};

int surgery_enter(struct surgery *surgery);
void surgery_leave(struct surgery *surgery);

/* A mount that nobody can open, of the same type as `place`. */
int surgery_mask(const struct surgery *surgery, int place);

/* Takes over `parent`. */
void piece_add(struct graft *graft, enum piece_kind kind, int parent, const char *path,
	       uint64_t mount);

bool piece_is_in_place(const struct jail *jail, const struct piece *piece);
