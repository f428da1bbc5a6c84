/* Has the loader put the BPF programs on the jail. */
#pragma once

#include "libexec/root/build/jail.h"

/* Starts the loader. Call it early, since it takes a while to load the gate. */
int bpf_start(struct jail *jail, struct error *err);

/* The gate, the filter on devices where `device` is set, and the hooks of `watch = yes`. */
int bpf_attach(struct jail *jail, struct error *err);
