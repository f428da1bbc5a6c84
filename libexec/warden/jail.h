/*
 * The warden: root, one for each jail. It builds the jail, passes commands from jailsh to the
 * jail's init, writes the audit log, and takes the jail with it when it ends.
 */
#pragma once

#include <linux/seccomp.h>
#include <sys/queue.h>

#include "lib/policy/access.h"
#include "lib/proto/helper.h"
#include "lib/proto/message.h"
#include "lib/store/account.h"
#include "lib/store/registry.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/host.h"
#include "libexec/warden/gate.h"

struct network {
	struct broker_plan plan;
	struct gate gate;
	int inside, outside; /* namespaces */
	int resolver;
	int listener, names; /* -1 until there is a rule or a broker */
};

struct calls {
	int listener;
	int deputy; /* socket to that thread of the init */
	struct syscall_set of_init, quiet;
	/* The calls that it has yet to answer, or whose callers have been sent back by a freeze. */
	struct deputed {
		uint64_t id;
		uint64_t waiting; /* the notification that gets the answer, or 0 */
		struct seccomp_data call;
		uint32_t thread;
		int error;
		bool done;
	} deputed[256];
	size_t deputed_count;
	bool timed;
};

struct covers {
	struct helper coverer; /* none if there is nothing to cover */
	int opens;	       /* the fanotify group, or -1 */
	int pins;	       /* PINS_DIR */
	unsigned pin_count;
	struct strings views; /* the ceilings that RULE_VIEW stands for */
	LIST_HEAD(, graft) grafts;
};

/* The filesystems that the jail can write, and that have no quota for it. */
struct disks {
	struct disk {
		int fd;
		dev_t device;
		int64_t most; /* room that it has had lately */
	} * item;
	size_t count;
	uint64_t cpu_us;   /* at the last look */
	uint64_t promised; /* to fallocate since then */
};

struct tool {
	struct strings words; /* its name and arguments; none in an agent's own jail */
	struct policy caller;
	bool confirmed;
	int stdio[3];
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
	struct network network;
	struct calls calls;
	struct covers covers;
	struct disks disks;
	struct tool tool;
	struct ring watch;
	const volatile uint64_t *watch_losses; /* the kernel counts them, for each kind */
	json_t *listing;		       /* its record in the registry */

	pid_t init_pid;
	int caller;	  /* socket to whoever waits for the jail to be built, and -1 after that */
	int control;	  /* socket to the init */
	int registration; /* carries the lock that says that we live */
	int cgroups[CGROUP_LEVELS];
	int host_mounts;  /* our own mount namespace, to return to */
	int mounts;	  /* the jail's */
	int share_ids[2]; /* the user namespaces that map read and write shares, once there are any
			   */
	int proc_self;	  /* ours, for when we are in another mount namespace */
	int program;	  /* the init's mount of jailsh */
	int requests;	  /* the socket in the jail */
	int vestibule;	  /* mount namespace */
	int listener;	  /* the socket in the vestibule */
	int door;	  /* the socket for further logins, and for the admin */
	int agent_dir;	  /* for the sockets of `forward_agent` */
	int scratch;
	int workspace;
};

/* The policy's number, or what a grant has raised it to. */
static inline uint64_t jail_setting(const struct jail *jail, enum key_id id)
{
	return access_limit(&jail->access, id);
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
	return policy_number(&jail->policy, KEY_WATCH) && jail->host.bpf_lsm;
}

enum admission { ADMIT_NEW, ADMIT_JOINED, ADMIT_LATER };

/* admit.c: decides whether the login may have a jail, and finds or registers one. */
int jail_admit(struct jail *jail, struct error *err);

/*
 * admit.c: whether there is room for one more beside the jail's `own`. Needs the registry's lock.
 */
int jail_check_connections(const struct jail *jail, uint64_t own, struct error *err);

/* admit.c: what `list` and, inside, `status` show. */
json_t *jail_describe(const struct jail *jail);

/* host_session.c: for a login through sshd, writes the stack that pam_agentjail will run. */
int host_session_prepare(const struct login *login, struct error *err);

/* tool_jail.c: takes what MSG_TOOL brings, resolves the tool's policy, and gives it host ids. */
int tool_take_call(struct jail *jail, struct message *call, struct error *err);
int tool_load_policy(struct jail *jail, struct error *err);
int tool_borrow_range(struct jail *jail, struct error *err);

/* calls.c: takes the seccomp listener from the init, and waits until that is confined. */
int calls_await_init(struct jail *jail, struct error *err);

/*
 * calls.c: reads the caller's memory, as far as that is mapped. Ask afterwards whether it still
 * waits.
 */
ssize_t calls_read(const struct seccomp_notif *call, uint64_t address, void *buffer, size_t size);
bool calls_still_waits(const struct jail *jail, const struct seccomp_notif *call);

/* calls.c: ends a call with that errno, or with success for 0. */
void calls_answer(const struct jail *jail, uint64_t id, int error);

/*
 * deputation.c: marks the calls that always go to the deputy, and for chmod the mode's place from
 * 1.
 */
void deputation_list_calls(bool modes, bool names, struct syscall_set *always,
			   uint8_t mode_argument[SYSCALL_MAX]);

/*
 * covers.c: starts the coverer early, since it takes a while to load, and gives it the finished
 * jail.
 */
int covers_start(struct jail *jail, struct error *err);
int covers_attach(struct jail *jail, struct error *err);

/*
 * covers.c: returns once all is covered as the live grants and `coming`, which may be NULL,
 * require.
 */
int covers_follow(struct jail *jail, const struct grant *coming, struct error *err);

/* covers.c: has each open through this mount judged, if the jail has any to be judged. */
int covers_mark(const struct jail *jail, int mount);

/* disks.c: guards the filesystem of `fd`. Fails if that is too full already. */
int disks_add(struct jail *jail, int fd, const char *path, struct error *err);

/*
 * namespaces.c: between true and false, what the kernel counts for each user is not charged to
 * root.
 */
int jail_act_as_owner(const struct jail *jail, bool owner);

/* namespaces.c: leaves a mount namespace of the jail's. It keeps errno. */
void jail_return_to_host(const struct jail *jail);

/* deputation.c: answers the calls that wait for the deputy, since those could not be frozen. */
void calls_settle(struct jail *jail);

/* watch.c: puts the BPF LSM program on the jail, if it is to be watched. */
int watch_attach(struct jail *jail, struct error *err);

/* recordings.c: a new file for a terminal. *file is its allocated path. */
int recording_open(const struct jail *jail, uint64_t channel, char **file, struct error *err);

/* state.c: the two ends of a snapshot. They fail only if a rollback is half done. */
int state_begin(const struct jail *jail, const char *moment, struct helper *keeper,
		struct error *err);
int state_finish(const struct jail *jail, struct helper *keeper, struct error *err);

/* root.c: mount options that give a filesystem an SELinux type at the jail's level. Allocated. */
char *jail_mount_options(const struct jail *jail, const char *options, const char *type);

/* root_shares.c: a mount of the host's files in which the account's ids are the jail's. */
int share_copy(struct jail *jail, int source, const char *path, uint64_t attributes,
	       struct error *err);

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

int map_namespace_as(const char *uids, const char *gids, struct error *err);

/* network.c: gives the jail its addresses, its name server and its gate. */
int network_build(struct jail *jail, struct error *err);

/* network.c: has the gate pass what the rules now allow. */
int network_follow(struct jail *jail);

/* cgroups.c: without systemd, makes the cgroups. Needs the registry's lock. */
int cgroups_make(struct jail *jail, struct error *err);

/* cgroups.c: with systemd, has it make them around the init. */
int cgroups_request(struct jail *jail, struct error *err);

/* cgroups.c: sets the jail's limits to what they now should be. */
int cgroups_follow(struct jail *jail, struct error *err);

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
