/* The definitions that `service` names. Lists are words with spaces between them. */
#pragma once

#include <stdbool.h>

struct service {
	const char *name;
	const char *hosts, *header, *basic_user, *variables;
	/*
	 * A forge's API can move a ref without a push. Beside reading, `harmless` has the requests
	 * that cannot, as pairs of a method and a pattern. It is NULL for other services.
	 */
	const char *harmless;
	const char *api;	  /* patterns of the paths that are no repository */
	const char *bare_host;	  /* one of its hosts that has no repositories, or NULL */
	const char *mutations;	  /* the harmless ones of its GraphQL, or NULL if it has none */
	const char *push_options; /* patterns of the harmless ones, or NULL if all are */
	bool routes_encoded;	  /* it takes acme%2Fapp as one name */
};

/* The last has no name. */
extern const struct service services[];

const struct service *service_find(const char *name);
