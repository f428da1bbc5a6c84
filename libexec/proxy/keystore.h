/* Trusted authorities in the JKS format, which every version of Java reads. */
#pragma once

#include <event2/buffer.h>

/* Writes each certificate of a PEM text, under Java's usual password. */
int keystore_write(const char *pem, struct evbuffer *out);
