/* To a jail's credential proxy, and from it. */
#pragma once

#include "lib/base/layout.h"
#include "lib/policy/net_rule.h"

enum {
	/* From the builder: the uid, and AUTHORITY_ strings. The program answers once, and exits.
	 */
	MSG_AUTHORITY = 68,
	MSG_AUTHORITY_MADE, /* MADE_FDS */
	MSG_BRIEF, /* from the monitor: the uid, and PROXY_FDS. It is answered with MSG_OK */

	MSG_LINK, /* from the monitor to the broker: its socket to the proxy, for the next two */
	MSG_INTERCEPTED, /* a struct net_event, and a connection from the jail */
	MSG_DIAL,	 /* a struct net_event, and a socket that is to lead to that server */

	MSG_WANT_VALUE, /* to the monitor: a credential's name */
	MSG_VALUE,	/* from its helper: VALUE_ strings */
	/*
	 * To the monitor: a struct request, whose text is for the approver. It answers each at once
	 * with MSG_NEWS. NEWS_WAITING is followed by NEWS_FAILED, or by NEWS_ENDED for
	 * yes.
	 */
	MSG_ASK,
	MSG_WITHDRAW,	    /* the id of such a request */
	MSG_USE,	    /* to the warden: a struct credential_use */
	MSG_PROXY_END = 39, /* from the monitor to the warden */
};

/* With an empty AUTHORITY_CERTIFICATE, a new authority is made for the hosts. */
enum { AUTHORITY_BUNDLE, AUTHORITY_CERTIFICATE, AUTHORITY_HOSTS };

/* Strings, which are the first two of BRIEF_, and Java's form of the bundle with the authority. */
enum { MADE_PEM, MADE_KEYSTORE, MADE_FDS };

enum { PROXY_BRIEF, PROXY_LINK, PROXY_REPORTS, PROXY_FDS };

/* The strings of PROXY_BRIEF. The identity is the proxy's own key and certificate. */
enum { BRIEF_AUTHORITY, BRIEF_IDENTITY, BRIEF_CREDENTIALS, BRIEF_SECRETS };

/* Without any seconds there is no value, and the log says why. The bundle is the host's. */
enum { VALUE_NAME, VALUE_SECONDS, VALUE_TEXT, VALUE_BUNDLE, VALUE_STRINGS };

#define VALUE_COMMAND_SECONDS 30

/* For a struct request in MSG_ASK. */
enum { ASK_MASKED = 1 };

enum use_outcome {
	USE_SENT,    /* the explanation is empty, or says why no answer came */
	USE_WAITING, /* for an admin */
	USE_MALFORMED,
	USE_UNLISTED,
	USE_GUARDED,
	USE_NOT_APPROVED,
	USE_NO_VALUE,
	USE_BEGUN, /* it is about to be sent. USE_SENT follows, unless the proxy dies */
	USE_OUTCOMES,
};

/* No text here is escaped yet. */
struct credential_use {
	uint32_t outcome;
	uint16_t port, status; /* the second is 0 without an answer */
	uint32_t serial;       /* the same in all reports of one request */
	struct {
		char credential[ACCOUNT_NAME_MAX];
		char method[16];
		char host[NET_NAME_MAX];
		char path[512];
		char refs[512];
		char explanation[512];
		char setting[512];
	};
};
