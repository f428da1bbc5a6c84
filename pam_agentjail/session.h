/* The module's side of its conversation with the builder, and then the monitor. */
#pragma once

#include "lib/base/error.h"
#include "lib/proto/login.h"

/*
 * Starts a builder and waits for a jail. Sets *monitor to the socket that keeps the login in it, or
 * to -1 if the jail cannot be chosen before the login is authenticated.
 */
int session_open(const struct login *login, int *monitor, struct error *err);

/* Tells the monitor that the login has gone through. */
int session_attach(int monitor, const struct login *login, struct error *err);

/* Moves the calling process into the jail's cgroup, its network and the vestibule. */
int session_enter(int monitor, struct error *err);

/* Leaves the jail. If that ends it, waits a while for it to be gone. */
void session_close(int monitor);
