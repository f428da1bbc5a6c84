/*
 * The builder: root, for the milliseconds that it takes to admit a login. It reads the policy, and
 * hands the login to a live jail, or builds a new one and becomes its monitor. This is what its
 * steps share.
 */
#pragma once

#include "lib/proto/helper.h"
#include "lib/proto/monitor_plan.h"
#include "lib/proto/warden_plan.h"
#include "lib/store/account.h"
#include "lib/store/limits.h"

struct tool {
	struct strings words; /* its name and arguments; none in an agent's own jail */
	struct policy caller;
	bool confirmed;
};

struct jail {
	struct login login;
	struct jail_entry entry;
	struct account account;
	struct account_record record;
	struct id_set uids, gids;
	struct config config;
	struct policy policy;
	struct host host;
	struct access access;
	struct tool tool;
	struct jail_cgroups cgroups;
	json_t *listing;     /* its record in the registry */
	json_t *credentials; /* the definitions of those that it can use */
	json_t *fitted;	     /* see fitted.h */

	/* What the monitor will have. The builder keeps its descriptors there from the start. */
	struct monitor_plan *plan;
	int *fds;
	int warden_fds[WARDEN_FDS];
	struct helper loader; /* of the BPF programs */
	int caller;	      /* where this process says why it gives up */
	int errors;	      /* the stderr that we were started with */
	int program;	      /* the init's mount of jailsh */
	int agent_dir;	      /* for the sockets of `forward_agent` */
	int hold_back;	      /* see reload_hold_back() */
};

static inline uint64_t jail_setting(const struct jail *jail, enum key_id id)
{
	return policy_number(&jail->policy, id);
}

/* The tool's name, or NULL. */
static inline const char *jail_tool(const struct jail *jail)
{
	return jail->tool.words.count ? jail->tool.words.item[0] : NULL;
}

/* Whether the jail gets our AppArmor profile or SELinux domain. */
static inline enum mac jail_mac(const struct jail *jail)
{
	return jail->host.mac_loaded ? jail->host.mac : MAC_NONE;
}

static inline bool jail_is_watched(const struct jail *jail)
{
	return policy_number(&jail->policy, KEY_WATCH) && host_can_watch(&jail->host);
}

/* What `list` and, inside, `status` show. */
json_t *jail_describe(const struct jail *jail);

/* Mount options that give a filesystem an SELinux type at the jail's level. Allocated. */
char *jail_mount_options(const struct jail *jail, const char *options, const char *type);
