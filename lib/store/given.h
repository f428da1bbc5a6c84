/*
 * What `agentjail grant` has given an account. It is part of the policy, and so outlasts jails.
 * Each entry has "id", "grant", "by", "owner" (whether that was no admin), "reason" and "until".
 */
#pragma once

#include <jansson.h>

#include "lib/store/account.h"

#define GIVEN_MAX 64

/* Returns the entries, also those whose time is up. */
json_t *given_read(const char *account, struct error *err);

/* Locks the entries against other writers, until the descriptor is closed. */
int given_lock(struct error *err);

/* Stores the entries. Those whose time is up are left out, and their end is logged. */
int given_write(const char *account, const json_t *entries, struct error *err);

bool given_has_expired(const json_t *entry);

/* Takes out the entry at `index`, and logs why. */
void given_end(const char *account, json_t *entries, size_t index, const char *reason);

/* Fails unless the entry holds now: its time, its path, and the rights of an owner who gave it. */
int given_check(const struct config *config, const char *account, const json_t *entry,
		struct error *err);

/* Adds the entries that hold to the policy. */
int given_apply(const struct config *config, const char *account, const json_t *entries,
		struct policy *policy, struct error *err);
