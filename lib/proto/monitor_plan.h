/*
 * What the builder leaves to the monitor that it becomes: the policy, compiled to numbers, and the
 * descriptors of the jail. It is in a memory file, whose descriptor is the program's one argument.
 */
#pragma once

#include "lib/base/idmap.h"
#include "lib/base/syscall_names.h"
#include "lib/proto/broker.h"
#include "lib/proto/login.h"
#include "lib/sys/host.h"

/* Each is -1 if the jail has no such thing. */
enum plan_fd {
	FD_PLAN,
	FD_POLICY,	/* for policy_copy_open() */
	FD_GRANTS,	/* a struct grant_order for each live grant */
	FD_GIT,		/* strings: the paths that are read-only for git's sake */
	FD_CREDENTIALS, /* their definitions, as JSON */
	FD_CGROUP,
	FD_JAIL_MOUNTS,
	FD_PINS,
	FD_READ_IDS, /* the user namespaces that map granted paths */
	FD_WRITE_IDS,
	FD_OPENS,		/* the fanotify group */
	HELPER_FDS,		/* the helper gets those above */
	FD_HELPER = HELPER_FDS, /* these two are programs, which an upgrade then cannot change */
	FD_BUILDER,
	FD_FITTED,	 /* see libexec/root/build/fitted.h */
	FD_SECRETS,	 /* strings that the warden masks */
	FD_HOST_CHANGES, /* epoll, over the next two */
	FD_HOST_NAMES,	 /* inotify */
	FD_HOST_TABLE,	 /* the host's mountinfo */
	FD_HOST_MOUNTS,
	FD_PROC_SELF,
	FD_CALLER,	 /* pam_agentjail, or for a tool its caller's warden */
	FD_REGISTRATION, /* its lock says that the jail lives */
	FD_LEASE,	 /* its lock keeps a tool's range of ids */
	FD_CONTROL,	 /* the control socket, for further logins and the admin */
	FD_INIT,
	FD_DEPUTY,
	FD_CALLS, /* the seccomp listener */
	FD_COVERER,
	FD_VESTIBULE,
	FD_NETWORK,
	FD_GATE_LINK,
	FD_RESOLVER, /* these five are for the broker */
	FD_LISTENER,
	FD_NAMES,
	FD_GATE_PORTS,
	FD_REPORTS,
	FD_BROKER_LINK, /* the two ends of one socket */
	FD_PROXY_LINK,
	FD_PROXY_BRIEF,
	FD_OPERATIONS, /* these three lead to the warden */
	FD_ANSWERS,
	FD_NOTICES,
	FD_GATES, /* from here on, the overlays beneath those of a jail with a root of its own */
	PLAN_FD_COUNT = FD_GATES + 16,
};

#define DISKS_MAX 64
#define ALERTS_MAX 1024

/* What becomes of one system call. A place is an argument's, counted from 1, or 0 for none. */
struct call_rule {
	uint8_t verdict; /* enum call_verdict, before any grant */
	bool of_init;	 /* the init may make it whatever the list says */
	bool quiet;	 /* programs do without it, so its denial is not news */
	bool parting;	 /* it comes only as a failing exit, or as the closing of stderr */
	uint8_t lookup;	 /* under `mode = learn`, the place of the path that it looks up */
	uint8_t program; /* the place of the program that it starts. Its arguments come next */
	struct call_shape {
		bool deputed;
		uint8_t act; /* enum deputy_act */
		uint8_t dirs[2], paths[2], flags, number;
	} shape;
};

struct alert_rule {
	uint64_t count, seconds;
	uint32_t action; /* enum alert_action */
	char kind[16], text[128];
};

struct monitor_plan {
	char id[JAIL_ID_LENGTH + 1];
	char account[ACCOUNT_NAME_MAX];
	struct login login; /* the first one */
	uint32_t uid, gid, base, group_count, groups[GROUPS_MAX];
	/*
	 * For the last places of the range, the uid and the gid that each stands for in the jail.
	 */
	uint32_t large_ids[2][GROUPS_MAX + NAMED_IDS_MAX];
	struct id_set uids, gids; /* without their `ids` */
	struct host host;	  /* without its `cgroup_root` */
	pid_t init, warden;
	uint64_t init_mount; /* the id of the mount that the init runs from */
	uint64_t started_ms;
	enum mac mac;
	bool is_tool, guards_names;
	int fds[PLAN_FD_COUNT];
	int disks[DISKS_MAX]; /* on the filesystems that are to be guarded */
	uint32_t disk_count;

	/* A reload rewrites all from here on. */
	pid_t coverer;
	uint64_t linger_ms, max_time_ms; /* the second is what is left */
	uint64_t review_ms;		 /* until what `agentjail grant` has given ends */
	uint64_t max_grant_seconds;
	bool has_tools, learns, records, notifies, keeps_state, has_quota, hides, guards_modes;
	struct broker_plan broker;
	struct call_rule calls[SYSCALL_MAX];
	uint32_t alert_count;
	struct alert_rule alerts[ALERTS_MAX]; /* the unused ones take no memory */
};

/* Maps the plan of argv[1], and marks all descriptors CLOEXEC. NULL after a line on stderr. */
const struct monitor_plan *monitor_plan_open(int argc, char *const *argv);
