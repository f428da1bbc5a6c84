#pragma once

#include "libexec/broker/broker.h"

/* Which name each of the jail's addresses stands for. */
int names_open(int names, int gate);

/* Returns the name's place, which it is given if need be, or -1 if all are in use. */
int names_admit(const struct broker *broker, const char *name);

/* "" for a place that no name has. */
const char *names_use(unsigned index);

/* Has the kernel's gate follow new rules. */
void names_review(const struct broker *broker);

/* The table also has the jail's totals, for `list`. */
void names_count_bytes(unsigned direction, size_t bytes);
