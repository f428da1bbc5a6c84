/*
 * An account's events, summed up in sections. Each item of a section stands for all events that
 * agree in its fields, and has their "count" and the times of the "first" and the "last".
 */
#pragma once

#include <jansson.h>

struct digest {
	json_t *sections; /* each an object of items */
	json_t *running;  /* the text of each command that has yet to exit */
};

void digest_start(struct digest *digest);
void digest_add(struct digest *digest, const json_t *event);

/* Returns an object with a list for each section, the newest item last, and frees the digest. */
json_t *digest_finish(struct digest *digest);
