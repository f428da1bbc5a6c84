#pragma once

/* One file for each program. The path is the same on a test host, in a vestibule and in a jail. */
#define COUNTS_DIR "/var/tmp/.counts"
