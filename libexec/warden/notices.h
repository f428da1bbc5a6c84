/* Takes the monitor's notices to the modules that they are for. */
#pragma once

void notices_start(int socket);

/* Takes in all that wait. */
void notices_hear(void);

/* Why the jail ends, once the monitor has said so. Otherwise NULL. */
const char *notices_end(void);
