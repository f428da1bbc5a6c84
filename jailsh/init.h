/* PID 1 of a jail: starts commands for the warden, reports how they end, and reaps orphans. */
#pragma once

/* The jail's init. Returns when the warden is gone. */
int init_main(void);
