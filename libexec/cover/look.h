#pragma once

#include "libexec/cover/cover.h"

/* From now on, hears of the entries that come into this directory. */
void walk_watch(struct coverer *coverer, int dir, const char *path, uint32_t events);

/* False if a call found its path missing or closed. Any other failure ends the coverer. */
bool reached(int result, const char *path);

/* The same for the status of an entry, which may be a link. */
bool look_at(int dir, const char *name, struct stat *status);

/* Whether the entry is on a mount that can be written. */
bool is_writable(int dir, const char *name);

/* Whether a file server stands between us and it. */
bool is_served(int file);

/* Any other error would leave something uncovered. What is closed to us is closed to the agent. */
bool is_out_of_reach(int problem);
