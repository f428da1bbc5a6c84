/* Who authenticated, from what sshd tells PAM. Pure. */
#pragma once

#include "lib/base/error.h"

/* All are NULL for a login without a key. */
struct credential {
	char *key;	/* in base64: the key, or a certificate's authority */
	char *key_id;	/* a certificate's, escaped */
	char *identity; /* the same for all logins that `scope = key` puts in one jail */
};

/* Reads "TYPE BASE64", which sshd has checked and, for a certificate, an authority has signed. */
int credential_parse(const char *text, struct credential *credential, struct error *err);

/* As ssh-keygen -l shows it. Allocated, or NULL without a key. */
char *credential_fingerprint(const struct credential *credential);

void credential_free(struct credential *credential);

#define AUTO_CREDENTIAL __attribute__((cleanup(credential_free)))
