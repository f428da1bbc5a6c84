/* `watch = yes`: logs what the BPF LSM program reports. */
#pragma once

#include <stdbool.h>

/* The two maps are -1 if the jail is not watched. */
int watching_start(int events, int losses, void (*hear_monitor)(void));

/* Returns whether there may be more. */
bool watching_catch_up(void);
