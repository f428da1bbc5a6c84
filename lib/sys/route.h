/* The few things that we tell and ask the kernel's routing, over one netlink socket. */
#pragma once

#include "lib/base/address.h"

/* A socket for the caller's network namespace. */
int route_open(void);

/* Brings up the loopback device. */
int route_raise_loopback(int socket);

/* Gives the loopback device this address, and has it take every address of that family. */
int route_claim_all(int socket, const struct address *own);

/* Whether packets for the address stay on this machine. True also if that cannot be told. */
bool route_is_own(int socket, const struct address *address);
