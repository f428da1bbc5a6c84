/* Who authenticated, from what sshd tells PAM. Pure. */
#pragma once

#include "lib/base/error.h"

/* All are NULL for a login without a key. */
struct login_key {
	char *key;	/* in base64: the key, or a certificate's authority */
	char *key_id;	/* a certificate's, escaped */
	char *identity; /* the same for all logins that `scope = key` puts in one jail */
};

/* Reads "TYPE BASE64", which sshd has checked and, for a certificate, an authority has signed. */
int login_key_parse(const char *text, struct login_key *who, struct error *err);

/* As ssh-keygen -l shows it. Allocated, or NULL without a key. */
char *login_key_fingerprint(const struct login_key *who);

void login_key_free(struct login_key *who);

#define AUTO_LOGIN_KEY __attribute__((cleanup(login_key_free)))
