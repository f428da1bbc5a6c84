/* Loading a seccomp filter without libseccomp. */
#pragma once

#include <linux/filter.h>

/* Adds a seccomp filter to this thread. */
int load_filter(const struct sock_fprog *filter);
