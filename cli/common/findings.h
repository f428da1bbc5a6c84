/* What check, doctor and verify report. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "lib/base/json.h"

enum verdict { VERDICT_OK, VERDICT_WARN, VERDICT_FAIL };

struct findings {
	json_t *items;
	bool failed;
	bool strict; /* also look for what is valid and yet unsafe */
};

/* `name` is stable, for scripts. Saying the same thing again adds nothing. */
__attribute__((format(printf, 4, 5))) void finding(struct findings *findings, enum verdict verdict,
						   const char *name, const char *format, ...);

/* Prints all on stdout, releases them, and returns the exit status. */
int findings_print(struct findings *findings, bool json);
