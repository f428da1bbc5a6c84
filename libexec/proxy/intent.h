/* What a request could do at a server, however leniently that reads it. Pure. */
#pragma once

#include "lib/policy/http_path.h"
#include "libexec/proxy/exchange.h"

enum git_step { GIT_NONE, GIT_FETCH, GIT_LFS, GIT_BEFORE_PUSH, GIT_PUSH };

struct intent {
	char *path_text; /* as it came, without the query */
	char *query;	 /* decoded to the end, or NULL */
	struct http_path path;
	struct strings methods; /* its own, and those in override headers */
	bool writes;		/* it is more than a GET or a HEAD without a body */
	enum git_step git;
	char *repository_text; /* unless GIT_NONE */
	struct http_path repository;
	bool strays_into_git; /* it writes to a repository, in no form that git has */
};

/* Fails for a request that no rule could be sure of. */
int intent_read(const struct exchange *exchange, struct intent *intent, struct error *err);

void intent_free(struct intent *intent);

#define AUTO_INTENT __attribute__((cleanup(intent_free)))
