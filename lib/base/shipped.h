/* How pure code gets the lists that come with agentjail. */
#pragma once

/*
 * Returns the allocated text of a file such as "presets/pypi.list", or NULL with errno. For a name
 * that ends in a slash, it returns the names in that directory, one a line.
 */
typedef char *shipped_reader(const char *name);
