/* Whether a GraphQL request to a forge is sure to move no ref. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `mutations` has the names of the harmless ones, with spaces between. */
bool wire_graphql_is_harmless(const char *body, size_t length, const char *mutations);
