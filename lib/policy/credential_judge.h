/* May this request, or this change to a ref, have the credential? Pure. */
#pragma once

#include "lib/base/json.h"
#include "lib/policy/http_path.h"
#include "lib/policy/services.h"

struct credential {
	char *name;
	char *header, *basic_user;     /* one may be empty */
	const struct service *service; /* or NULL */
	struct strings hosts, http, push;
};

/* From a definition as credential.h has it. */
void credential_open(const json_t *definition, struct credential *credential);
void credential_free(struct credential *credential);

#define AUTO_CREDENTIAL __attribute__((cleanup(credential_free)))

/* From the mildest to the strictest. */
enum ruling {
	RULING_ALLOWED,
	RULING_ASKS,
	RULING_GUARDED, /* it could move a ref through the service's API */
	RULING_UNLISTED,
};

struct http_act {
	const char *host, *method;
	const struct http_path *path;
	const struct http_path *repository; /* for a request of git or git-lfs, and else NULL */
	bool is_lfs;
	bool mutates; /* it is GraphQL that is not known to be harmless */
};

/* For all but a push. Where a line with `ask` matches, it wins. */
enum ruling credential_judge_http(const struct credential *credential, const struct http_act *act);

enum ruling credential_judge_ref(const struct credential *credential,
				 const struct http_path *repository, const char *ref, bool deletes);

/* The `push` lines for that repository, without it, and with commas between. NULL for none. */
char *credential_pushes(const struct credential *credential, const struct http_path *repository);

/* Whether the service's API is there, and so no repository. */
bool credential_is_api(const struct credential *credential, const struct http_path *path);
