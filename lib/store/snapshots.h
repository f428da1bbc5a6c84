/* The snapshots at a jail's start and end. */
#pragma once

#include "lib/proto/helper.h"
#include "lib/store/account.h"
#include "lib/store/registry.h"

struct snapshot_subject {
	const struct jail_entry *jail;
	const struct account *account;
	uint32_t base;
	const struct policy *policy;
};

/* The two halves of one. They fail only if a rollback is half done. */
int snapshot_begin(const struct snapshot_subject *of, const char *moment, struct helper *keeper,
		   struct error *err);
int snapshot_finish(const struct snapshot_subject *of, struct helper *keeper, struct error *err);
