/* Reading the files that hold secrets. */
#pragma once

#include "lib/policy/value.h"
#include "lib/proto/broker.h"

#define SECRET_MAX ((size_t)64 * 1024)

/* A root-only file's text without its last line end. Allocated. No error holds any of it. */
char *secret_file_read(const char *path, struct error *err);

/* NAME=CONTENT, likewise. */
char *secret_read(const struct value *secret, struct error *err);

/* Reads USER:PASSWORD from that file, and encodes it as HTTP's Basic scheme wants. */
int proxy_password_read(const char *file, char encoded[PROXY_PASSWORD_MAX], struct error *err);
