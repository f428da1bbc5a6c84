/* From the builder to the BPF loader, and back. */
#pragma once

enum {
	MSG_WATCH = 27, /* the inode of the jail's PID namespace */
	MSG_WATCHING,
	MSG_GATE = 57,
	MSG_GATED,
	MSG_DEVICES, /* answered with MSG_OK */
};

/*
 * The file of MSG_WATCH has rules as strings, and that of MSG_DEVICES a struct device_key for each.
 */
enum { FILTER_CGROUP, FILTER_FILE, FILTER_FDS };
enum { WATCHING_EVENTS, WATCHING_LOSSES, WATCHING_FDS };
enum { GATE_NAMESPACE, GATE_LISTENER, GATE_FDS };
enum { GATED_LINK, GATED_PORTS, GATED_ADDRESSES, GATED_NOTES, GATED_FDS };
