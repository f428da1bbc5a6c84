#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The length of the header of a reply to CONNECT, 0 while it is not whole, or -1 for no HTTP. */
ssize_t proxy_parse(const uint8_t *bytes, size_t length, unsigned *status);
