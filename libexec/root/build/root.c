
#include "libexec/root/build/root.h"

#include <inttypes.h>
#include <linux/openat2.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/policy/credential.h"
#include "lib/policy/policy_json.h"
#include "lib/policy/variables.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/sockets.h"
#include "libexec/root/build/fitted.h"
#include "libexec/root/build/mount_helper.h"
#include "libexec/root/build/root_files.h"
#include "libexec/root/build/root_identity.h"
#include "libexec/root/build/root_programs.h"
#include "libexec/root/build/root_shares.h"
#include "libexec/root/build/root_system.h"
#include "libexec/root/build/root_trust.h"

/* An inode takes kernel memory that the size of a tmpfs does not count. */
#define BYTES_PER_INODE (4 * KIB)

/* So many writable paths can come, or be replaced, while the jail lives. See refit_landlock.h. */
#define SPARES 12

char *scratch_size_options(const struct jail *jail)
{
	const uint64_t size = jail_setting(jail, KEY_SCRATCH);

	return xformat("size=%" PRIu64 " nr_inodes=%" PRIu64, size, size / BYTES_PER_INODE);
}

static int stage_scratch(struct stage *stage, struct error *err)
{
	AUTO_FREE char *size = scratch_size_options(stage->jail);
	AUTO_FREE char *plain = xformat("mode=700 %s", size);
	AUTO_FREE char *options = jail_mount_options(stage->jail, plain, "agentjail_scratch_t");

	if (stage_open(stage, options, err) < 0)
		return -1;
	if (ruleset_allow(&stage->rules, stage->root.top, "/", ACCESS_READ) < 0)
		return fail_errno(err, "allow reading /");
	return 0;
}

static int stage_temporary(struct stage *stage, struct error *err)
{
	static const char *const shared[] = { "/tmp", "/var/tmp", "/run/lock" };
	AUTO_FREE char *runtime = xformat("/run/user/%u", idmap_inside_id(&stage->jail->uids, 0));

	for (size_t i = 0; i < COUNT(shared); i++)
		if (stage_empty_dir(stage, shared[i], 01777) < 0 ||
		    ruleset_allow(&stage->rules, stage->root.top, shared[i], ACCESS_WRITE) < 0)
			return fail_errno(err, "make %s", shared[i]);
	/* A base may have directories of these names. */
	if ((tree_link(&stage->root, "/var/run", "/run") < 0 && errno != EISDIR) ||
	    (tree_link(&stage->root, "/var/lock", "/run/lock") < 0 && errno != EISDIR) ||
	    tree_dir(&stage->root, "/run/user", 0755) < 0 ||
	    tree_dir(&stage->own, runtime, 0700) < 0 ||
	    ruleset_allow(&stage->rules, stage->root.top, runtime, ACCESS_WRITE) < 0)
		return fail_errno(err, "make %s", runtime);
	return 0;
}

/* sshd makes a forwarded agent's socket in the vestibule's /tmp, which is this. */
static int stage_agent(struct stage *stage, struct error *err)
{
	struct jail *jail = stage->jail;

	if (!jail_setting(jail, KEY_FORWARD_AGENT))
		return 0;

	AUTO_FREE char *options =
		jail_mount_options(jail, "mode=1777 size=4k nr_inodes=1024", "agentjail_agent_t");
	AUTO_CLOSE int dir = mount_new("tmpfs", options, MOUNT_PLAIN | MOUNT_ATTR_NOEXEC);
	if (dir < 0 || tree_mount(&stage->scratch, "/agent", fcntl(dir, F_DUPFD_CLOEXEC, 0)) < 0 ||
	    (jail->agent_dir = mount_copy(dir, "", MOUNT_PLAIN, -1)) < 0 ||
	    tree_mount(&stage->root, AGENT_DIR, mount_copy(dir, "", MOUNT_READ_ONLY, -1)) < 0 ||
	    ruleset_allow(&stage->rules, stage->root.top, AGENT_DIR, ACCESS_CONNECT) < 0)
		return fail_errno(err, "make %s", AGENT_DIR);
	return 0;
}

static json_t *variable_names(const struct setting *setting)
{
	json_t *names = json_array();

	for (size_t i = 0; i < setting->count; i++) {
		const char *text = setting->values[i]->text;

		json_array_append_new(names, json_stringn(text, variable_name_length(text)));
	}
	return names;
}

/* What `agentjail status` reads. Host paths and the limits of others are not the agent's. */
static char *status_text(const struct stage *stage)
{
	const struct jail *jail = stage->jail;
	AUTO_JSON json_t *status = jail_describe(jail);
	json_t *policy = json_object();

	for (enum key_id id = KEY_MEMORY; id < KEY_COUNT; id++)
		if (!keys[id].private && keys[id].place < ONLY_TOOL)
			json_object_set_new(policy, keys[id].name,
					    keys[id].variables
						    ? variable_names(&jail->policy.settings[id])
						    : setting_json(&jail->policy, id));
	if (!jail->plan->has_quota)
		json_object_set_new(policy, keys[KEY_DISK].name, json_null());
	json_object_set_new(status, "home", json_string(stage->home));
	json_object_set_new(status, "policy", policy);
	json_object_set_new(status, "credential_details", credentials_public(jail->credentials));
	json_object_set(
		status, "tool_details",
		json_object_get(json_object_get(jail->listing, "fingerprint"), "tool_details"));
	return json_line(status);
}

/* Before the shares are mounted, so that its mount point is never made in a host directory. */
static int stage_command(struct stage *stage, struct error *err)
{
	const char *const on_path[] = { "/usr/local/bin/agentjail", CLI_PATH };
	const char *const places[] = { INSIDE_COMMAND, on_path[stage->binds_usr] };

	for (size_t i = 0; i < COUNT(places); i++)
		if (tree_mount(&stage->root, places[i],
			       mount_copy(AT_FDCWD, INSIDE_PATH, MOUNT_READ_ONLY, -1)) < 0)
			return fail_errno(err, "mount %s at %s", INSIDE_PATH, places[i]);
	return 0;
}

int stage_status(struct stage *stage, struct error *err)
{
	AUTO_FREE char *status = status_text(stage);

	if (tree_file(&stage->root, STATUS_FILE, 0444, status) < 0)
		return fail_errno(err, "write %s", STATUS_FILE);
	return 0;
}

static int listen_inside(const struct stage *stage, const char *path, enum warden_fd slot)
{
	AUTO_FREE char *staged = xformat(STAGE_DIR "/root%s", path);

	if ((stage->jail->warden_fds[slot] = socket_listen(staged)) < 0)
		return -1;
	return fchownat(stage->root.top, path + 1, stage->root.uid, stage->root.gid,
			AT_SYMLINK_NOFOLLOW);
}

static int stage_socket(struct stage *stage, struct error *err)
{
	if (listen_inside(stage, REQUEST_SOCKET, WARDEN_REQUESTS) < 0 ||
	    ruleset_allow(&stage->rules, stage->root.top, RUN_DIR, ACCESS_CONNECT) < 0)
		return fail_errno(err, "make %s", REQUEST_SOCKET);
	return 0;
}

/* These are links, so that the real sudo can still be installed as another package's dependency. */
static int stage_sudo(struct stage *stage, struct error *err)
{
	if (jail_setting(stage->jail, KEY_USER) != USER_SUDO)
		return 0;
	if (tree_mount(&stage->root, SUDO_PROGRAM,
		       mount_copy(AT_FDCWD, JAILSH_PATH, MOUNT_READ_ONLY, -1)) < 0 ||
	    tree_link(&stage->root, "/usr/local/bin/sudo", SUDO_PROGRAM) < 0 ||
	    tree_link(&stage->root, "/usr/bin/sudo", SUDO_PROGRAM) < 0 ||
	    listen_inside(stage, SUDO_SOCKET, WARDEN_SUDO) < 0)
		return fail_errno(err, "put sudo in the jail");
	return 0;
}

/* It belongs to the host's root, so nothing in the jail can enter it. */
static int stage_pins(struct stage *stage, struct error *err)
{
	const struct tree closed = { stage->root.top, 0, 0, .parents = 0 };

	if (tree_dir(&closed, PINS_DIR "/closed-dir", 0) < 0 ||
	    tree_file(&closed, PINS_DIR "/closed-file", 0, "") < 0)
		return fail_errno(err, "make %s", PINS_DIR);
	for (unsigned i = 0; i < SPARES && !policy_has_root(&stage->jail->policy); i++) {
		AUTO_FREE char *path = xformat("%s/%u", SPARES_DIR, i);
		AUTO_CLOSE int spare = tree_open_dir(&stage->root, path, 0755);

		if (spare < 0 || ruleset_allow_fd(&stage->rules, spare, ACCESS_WRITE) < 0)
			return fail_errno(err, "make %s", path);
	}
	return 0;
}

/* For `agentjail verify`. Any file of ours whose SELinux type the jail may not read would do. */
static int stage_canaries(struct stage *stage, struct error *err)
{
	if (tree_dir(&stage->root, LANDLOCK_CANARY, 01777) < 0 ||
	    tree_mount(&stage->root, MAC_CANARY,
		       mount_copy(AT_FDCWD, BUILD_PATH, MOUNT_READ_ONLY, -1)) < 0)
		return fail_errno(err, "make the canaries");
	return 0;
}

/* Finds a missing shell or tool while the client can still be told. */
static int check_program(struct stage *stage, struct error *err)
{
	const struct jail *jail = stage->jail;
	const enum key_id id = jail_tool(jail) ? KEY_EXEC : KEY_SHELL;
	const char *path = policy_program(&jail->policy, id);

	if (!path || (id == KEY_SHELL && jail_setting(jail, KEY_SYSCALLS) == SYSCALLS_SINGLE))
		return 0;

	AUTO_CLOSE int found = open_resolved(stage->root.top, path, O_PATH,
					     RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
	return found < 0 ? fail_errno(err, "%s = %s is not in the jail", keys[id].name, path) : 0;
}

int root_stage(struct jail *jail, int *root, int *ruleset, struct error *err)
{
	static int (*const parts[])(struct stage *, struct error *) = {
		stage_scratch, stage_system,   stage_files,    stage_kernel_inside, stage_root_user,
		stage_trust,   stage_identity, stage_programs, stage_temporary,	    stage_command,
		stage_sudo,    stage_agent,    stage_shares,   stage_ceilings,	    stage_status,
		stage_socket,  stage_canaries, stage_pins,     stage_hidden,	    check_program,
	};
	AUTO_FREE char *home = xformat("%s/%s", JAIL_HOMES, jail->account.name);
	struct stage stage = { .jail = jail,
			       .home = home,
			       .root.top = -1,
			       .rules.writable = fitted_part(jail, "writable") };
	int result = ruleset_open(&stage.rules, jail->host.landlock_abi,
				  !policy_nests(&jail->policy), err);

	for (size_t i = 0; result >= 0 && i < COUNT(parts); i++)
		result = parts[i](&stage, err);
	*root = stage.root.top;
	*ruleset = stage.rules.fd;
	return result < 0 ? -1 : 0;
}
