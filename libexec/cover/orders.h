#pragma once

#include "lib/proto/coverer.h"
#include "libexec/cover/cover.h"

/* Has the monitor cover or pin the entry `path` of `dir`, and waits until it has. */
void order_cover(struct coverer *coverer, enum cover_kind kind, int dir, const char *path);

/* Ends the coverer, and so the jail, with "WHAT PATH: errno's text". */
__attribute__((noreturn)) void give_up(const char *what, const char *path);

/* Takes over the init's pidfd. */
void orders_start(int init);

/* Exits, once the jail has ended. */
__attribute__((noreturn)) void leave(int status);

/*
 * Takes one message. Returns false for new rules and for a pause, which wait until a walk is done.
 */
bool hear_monitor(struct coverer *coverer);

/* Confirms a pause, and waits for the rules that end it. */
void pause_for_rules(struct coverer *coverer);
