/* The module's side of its conversation with the warden. */
#pragma once

#include "lib/message.h"

/* Starts a warden and waits for its jail. Returns the socket that keeps the jail alive. */
int session_open(const struct login *login, struct error *err);

/* Tells the warden that the login has gone through. */
int session_attach(int warden, struct error *err);

/* Moves the calling process into the jail's cgroup, its network and the vestibule. */
int session_enter(int warden, struct error *err);

/* Ends the jail, and waits a while for it to be gone. */
void session_close(int warden);
