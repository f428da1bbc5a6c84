/* What this host offers. */
#pragma once

#include <stdbool.h>

#include "lib/message.h"

#define SELINUX_FS "/sys/fs/selinux"
#define APPARMOR_PROFILE "agentjail"
#define APPARMOR_ROOT_PROFILE "agentjail-root"

/* Those that a limit can need. */
#define CONTROLLERS                                                                                \
	{                                                                                          \
		"memory", "pids", "cpu", "io"                                                      \
	}

struct host {
	const char *cgroup_root; /* NULL without cgroup v2 */
	char controllers[256];	 /* with a space before and after each */
	bool systemd;
	int landlock_abi; /* 0 without Landlock */
	bool bpf_lsm;
	enum mac mac;
	bool mac_enforcing; /* false for permissive SELinux */
	bool mac_loaded;    /* our policy, in enforcing mode */
	struct error doubt; /* not empty if a layer that seems missing may be there */
};

void host_probe(struct host *host);

/* The cheap parts of host_probe(). Without a cgroup v2 tree, the first is NULL and sets errno. */
const char *host_cgroup_root(void);
bool host_runs_systemd(void);

bool host_has_controller(const struct host *host, const char *name);

/* The directory in /etc/selinux that is in use. Allocated. */
char *selinux_policy_name(void);

const char *mac_name(enum mac mac);

/* The label of a jail's processes, given the account's range. Allocated. */
char *mac_process_label(enum mac mac, uint32_t base, bool root);

/*
 * Under apparmor_restrict_unprivileged_unconfined, a change of profile keeps "unconfined" beside
 * the new one, which confines no less. This takes it out of a label that was read back.
 */
void apparmor_unstack(char *label);

/* The SELinux label of a jail's files of that type. Allocated. */
char *selinux_file_label(uint32_t base, const char *type);
