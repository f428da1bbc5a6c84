/*
 * The warden: root, one for each jail. It builds the jail, passes commands from jailsh to the
 * jail's init, writes the audit log, and takes the jail with it when it ends.
 */
#pragma once

#include "lib/account.h"
#include "lib/host_limits.h"
#include "lib/idmap.h"
#include "lib/registry.h"

struct jail {
	struct login login;
	struct jail_entry entry;
	struct account account;
	struct account_record record;
	struct id_set uids, gids;
	struct config config;
	struct policy policy;
	struct host host;
	json_t *listing; /* its record in the registry */

	pid_t init_pid;
	int control;	  /* socket to the init */
	int registration; /* carries the lock that says that we live */
	int cgroups[CGROUP_LEVELS];
	int host_mounts; /* our own mount namespace, to return to */
	int vestibule;	 /* mount namespace */
	int listener;	 /* the socket in the vestibule */
	int door;	 /* the socket for further logins, if the scope allows any */
	int agent_dir;	 /* for the sockets of `forward_agent` */
	int scratch;
	int workspace;
};

static inline uint64_t jail_setting(const struct jail *jail, enum key_id id)
{
	return policy_number(&jail->policy, id);
}

/* Whether the jail gets our AppArmor profile or SELinux domain. */
static inline enum mac jail_mac(const struct jail *jail)
{
	return jail->host.mac_loaded ? jail->host.mac : MAC_NONE;
}

enum admission { ADMIT_NEW, ADMIT_JOINED, ADMIT_LATER };

/* admit.c: decides whether the login may have a jail, and finds or registers one. */
int jail_admit(struct jail *jail, struct error *err);

/* admit.c: what `list` and, inside, `status` show. */
json_t *jail_describe(const struct jail *jail);

/* join.c: opens the jail's door. */
int door_listen(struct jail *jail, struct error *err);

/* join.c: connects to another jail's. */
int door_knock(const struct jail_entry *entry);

/* join.c: returns 1 once that jail has taken the login over, or 0 if it ended first. */
int door_hand_over(int door, const struct login *login, struct error *err);

/* build.c: makes the jail, up to a confined init that waits for commands. */
int jail_build(struct jail *jail, struct error *err);

/* serve.c: runs the jail until it should end. Returns why, or NULL if nobody ever logged in. */
const char *jail_serve(struct jail *jail);

/* namespaces.c: starts the init in new namespaces and in its cgroup. */
int init_start(struct jail *jail, struct error *err);

/* namespaces.c: one of the init's namespaces, by its name in /proc. */
int init_namespace(const struct jail *jail, const char *name, struct error *err);

/* namespaces.c: a user namespace that only holds id maps, for idmapped mounts. */
int map_namespace(const struct jail *jail, char *(*map)(const struct id_set *), struct error *err);

/* cgroups.c: without systemd, makes the cgroups. Needs the registry's lock. */
int cgroups_make(struct jail *jail, struct error *err);

/* cgroups.c: with systemd, has it make them around the init. */
int cgroups_request(struct jail *jail, struct error *err);

/* cgroups.c: reads every limit back from the kernel. */
int cgroups_verify(const struct jail *jail, struct error *err);

/* quota.c: holds the workspace, open as `dir`, to `disk`. */
int quota_apply(const struct jail *jail, int dir, struct error *err);

/* vestibule.c: turns the staging namespace into the vestibule. */
int vestibule_build(struct jail *jail, struct error *err);

/* vestibule.c: the mount namespace for one child of sshd. */
int vestibule_open(const struct jail *jail, pid_t child, struct error *err);

/* Logs a refused login, and tells the module why. */
void refuse_login(int module, const struct login *login, const char *reason);
