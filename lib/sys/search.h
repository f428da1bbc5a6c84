/* Finding a program on a search path. */
#pragma once

/* Finds a program as a shell would, in the colon-separated directories. Allocated, or NULL. */
char *path_search(const char *program, const char *search);
