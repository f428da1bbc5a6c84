/* Handing out subordinate id ranges. None is ever given twice. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* What has been handed out, kept beyond the life of any account. */
struct ledger {
	uint32_t next_base;
	uid_t last_uid;
};

int ledger_read(struct ledger *ledger, struct error *err);
int ledger_write(const struct ledger *ledger, struct error *err);

/*
 * The owner of a line of /etc/subuid's format that overlaps the range at `base`, leaving out the
 * range itself if `owner` holds it. Allocated, or NULL.
 */
char *range_rival(const char *table, uint32_t base, const char *owner);

/* Takes from the ledger the next range that no other account has. The caller then writes it. */
int range_take(struct ledger *ledger, const char *account, uint32_t *base, struct error *err);

/* Enters the range in /etc/subuid and /etc/subgid. */
int range_reserve(const char *account, uint32_t base, struct error *err);

/* Fails if the range is not reserved for the account, or overlaps another. */
int range_check(const char *account, uint32_t base, struct error *err);
