/* A plain HTTP request, for a proxy that opens no tunnel to port 80. */
#pragma once

#include "libexec/broker/wire.h"

#define REQUEST_HEAD_MAX ((size_t)16 * 1024)

struct forwarded {
	char *head; /* written anew, with the host in its first line. Allocated */
	uint64_t body;
};

/*
 * Returns the length of the request's head, or 0 while that is not whole. The proxy would obey
 * whatever follows the request, so one whose end is not plain from its head gets -1. `password`
 * may be empty.
 */
ssize_t request_forward(const uint8_t *bytes, size_t length, const char *host, const char *password,
			struct forwarded *request);
