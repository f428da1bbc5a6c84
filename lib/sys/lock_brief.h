/* A lock that is not worth a long wait. */
#pragma once

/* The same within two seconds, for a caller that can do without. */
int file_lock_briefly(const char *path);
