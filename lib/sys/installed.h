/* Reading the lists that come with agentjail. */
#pragma once

/* A shipped_reader for that directory, and for DATADIR. */
char *installed_read_from(const char *dir, const char *name);
char *installed_read(const char *name);
