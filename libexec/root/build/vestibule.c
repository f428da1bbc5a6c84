#include "libexec/root/build/vestibule.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/un.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/path.h"
#include "lib/base/quantity.h"
#include "lib/sys/jail_mounts.h"
#include "lib/sys/mount_new.h"
#include "lib/sys/mounts.h"
#include "lib/sys/sockets.h"
#include "lib/sys/tree.h"

static const char explanation[] =
	"This is not your workspace. This host's sshd serves sftp by itself (internal-sftp), "
	"which\n"
	"cannot enter the jail. Use rsync or scp -O, or ask the admin to run: agentjail doctor\n";

/* sshd can forward only to stream sockets, so a datagram socket gives the agent nothing. */
static int add_syslog(const struct tree *tree)
{
	const struct sockaddr_un address = { AF_UNIX, "/dev/log" };
	AUTO_CLOSE int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (connect(probe, (const struct sockaddr *)&address, sizeof(address)) < 0)
		return 0;
	return tree_mount(tree, "/dev/log", mount_copy(AT_FDCWD, "/dev/log", MOUNT_READ_ONLY, -1));
}

static int add_policy_file(const struct tree *tree, const char *policy, const char *name,
			   const char *text)
{
	AUTO_FREE char *path = xformat("/etc/selinux/%s/%s", policy, name);

	return tree_file(tree, path, 0444, text);
}

/*
 * Once here, sshd asks libselinux for the shell's context. It gets a configuration that has one
 * answer and names no account, and the parts of selinuxfs that check a context.
 */
static int add_selinux(const struct tree *tree)
{
	static const char *const needed[] = { SELINUX_FS "/enforce", SELINUX_FS "/context",
					      SELINUX_FS "/mls" };
	AUTO_FREE char *policy = selinux_policy_name();
	AUTO_FREE char *config = xformat("SELINUXTYPE=%s\n", policy);

	for (size_t i = 0; i < COUNT(needed); i++)
		if (tree_mount(tree, needed[i], mount_copy(AT_FDCWD, needed[i], MOUNT_PLAIN, -1)) <
		    0)
			return -1;
	if (tree_file(tree, "/etc/selinux/config", 0444, config) < 0 ||
	    add_policy_file(tree, policy, "seusers", "__default__:system_u:s0\n") < 0 ||
	    add_policy_file(tree, policy, "contexts/default_contexts",
			    "system_r:sshd_t:s0 system_r:agentjail_shell_t:s0\n") < 0 ||
	    add_policy_file(tree, policy, "contexts/failsafe_context",
			    "system_r:agentjail_shell_t:s0\n") < 0)
		return -1;
	return tree_dir(tree, OWN_ATTRIBUTES, tree->parents);
}

static int write_output_limit(const struct jail *jail, const struct tree *tree)
{
	const uint64_t most = jail_setting(jail, KEY_MAX_OUTPUT);
	AUTO_FREE char *limit = format_count(most);

	if (most == UNLIMITED)
		return tree_remove(tree, OUTPUT_LIMIT_FILE);
	return tree_file(tree, OUTPUT_LIMIT_FILE ".new", 0444, limit) < 0
		       ? -1
		       : renameat(tree->top, &OUTPUT_LIMIT_FILE ".new"[1], tree -> top,
				  &OUTPUT_LIMIT_FILE[1]);
}

int vestibule_limit_output(const struct jail *jail, struct error *err)
{
	const struct jail_mounts mounts = { jail->fds[FD_VESTIBULE], jail->fds[FD_HOST_MOUNTS], -1,
					    -1 };
	AUTO_CLOSE int top = jail_mounts_enter(&mounts) < 0 ? -1 : mount_copy(AT_FDCWD, "/", 0, -1);

	jail_mounts_leave(&mounts);
	if (top < 0 || mount_allow(top, MOUNT_ATTR_RDONLY) < 0 ||
	    write_output_limit(jail, &(struct tree){ top, 0, 0, .parents = 0111 }) < 0)
		return fail_errno(err, "change max_output");
	return 0;
}

/* sshd makes a forwarded agent's socket in /tmp, and from OpenSSH 10.1 in the home. */
static int add_agent_dir(struct jail *jail, const struct tree *tree)
{
	AUTO_FREE char *in_home = xformat("%s" HOME_AGENT_DIR, jail->account.home);

	if (tree_mount(tree, "/tmp", take_fd(&jail->agent_dir)) < 0 ||
	    tree_mount(tree, in_home, mount_copy(tree->top, "tmp", MOUNT_PLAIN, -1)) < 0)
		return -1;
	/* It opens each directory on the way there. */
	while (path_up(in_home))
		if (fchmodat(tree->top, in_home[1] ? in_home + 1 : ".", 0555, 0) < 0)
			return -1;
	return 0;
}

static int fill(struct jail *jail, const struct tree *tree)
{
	AUTO_FREE char *readme = xformat("%s/README", jail->account.home);

	if (tree_dir(tree, jail->account.home, 0555) < 0 ||
	    tree_file(tree, readme, 0444, explanation) < 0 ||
	    tree_file(tree, "/etc/hosts", 0444, JAIL_HOSTS) < 0 ||
	    tree_file(tree, "/etc/nsswitch.conf", 0444, "hosts: files\n") < 0 ||
	    tree_node(tree, "/dev/null", S_IFCHR | 0666, makedev(1, 3)) < 0 ||
	    tree_node(tree, "/dev/tty", S_IFCHR | 0666, makedev(5, 0)) < 0 ||
	    add_syslog(tree) < 0 || tree_link(tree, VESTIBULE_MARK, "/") < 0 ||
	    tree_dir(tree, RUN_DIR, tree->parents) < 0 || write_output_limit(jail, tree) < 0 ||
	    (jail->agent_dir >= 0 && add_agent_dir(jail, tree) < 0) ||
	    (jail->host.mac == MAC_SELINUX && add_selinux(tree) < 0))
		return -1;
	return tree_mount(tree, JAILSH_PATH,
			  mount_copy(AT_FDCWD, JAILSH_PATH, MOUNT_READ_ONLY, -1));
}

int vestibule_build(struct jail *jail, struct error *err)
{
	/* Each file takes a page, which may be 64K. */
	const char *options =
		jail_mac(jail) == MAC_SELINUX
			? "mode=111 size=1m context=system_u:object_r:agentjail_vestibule_t:s0"
			: "mode=111 size=1m";
	AUTO_CLOSE int top = mount_new("tmpfs", options, MOUNT_ATTR_NOSUID);
	const struct tree tree = { top, 0, 0, .parents = 0111 };

	if (mount_attach_path(top, STAGE_DIR) < 0 || fill(jail, &tree) < 0)
		return fail_errno(err, "fill the vestibule");
	if (fchdir(top) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0 ||
	    (jail->warden_fds[WARDEN_CHANNELS] = socket_listen(CHANNEL_SOCKET)) < 0 ||
	    mount_restrict(top, MOUNT_ATTR_RDONLY) < 0)
		return fail_errno(err, "close the vestibule");
	jail->fds[FD_VESTIBULE] = openat(jail->fds[FD_PROC_SELF], "ns/mnt", O_RDONLY | O_CLOEXEC);
	return jail->fds[FD_VESTIBULE] < 0 ? fail_errno(err, "keep the vestibule") : 0;
}
