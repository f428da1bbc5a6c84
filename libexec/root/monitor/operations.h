/* What the warden can have the monitor do. */
#pragma once

#include <stdint.h>

void operations_start(void);

/* For a jail that is ending: serves the warden until it has exited, or for that long. */
void operations_finish(uint64_t most_ms);
