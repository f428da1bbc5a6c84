#include "jailsh/confine.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <sched.h>
#include <signal.h>
#include <sys/capability.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "jailsh/deputy.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/proto/message.h"
#include "lib/sys/filter.h"
#include "lib/sys/landlock.h"
#include "lib/sys/mac.h"
#include "lib/sys/process.h"

/*
 * The staged mounts are copied into a namespace of a less privileged owner, so the kernel locks
 * them: not even the root of this user namespace can lift a mask or make a share writable.
 */
static int enter_namespaces(struct confinement *jail)
{
	/* The working directory is carried over into the copy; a descriptor is not. */
	if (fchdir(jail->root) < 0)
		return -1;
	close_fd(&jail->root);
	return unshare(CLONE_NEWNS | CLONE_NEWCGROUP) < 0 ? -1
							  : message_send_bare(PARENT_FD, MSG_OK);
}

static int enter_root(struct confinement *jail)
{
	/* pivot_root needs a mount that is not itself locked. */
	AUTO_CLOSE int root =
		open_tree(AT_FDCWD, ".", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);

	(void)jail;
	if (root < 0 || move_mount(root, "", AT_FDCWD, ".", MOVE_MOUNT_F_EMPTY_PATH) < 0 ||
	    fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0)
		return -1;
	return chdir("/");
}

static int become_account(struct confinement *jail)
{
	const struct plan *plan = &jail->plan;
	const bool stays_root = plan->flags & PLAN_SUDO;

	/* Locking the securebits needs the permitted set, and libcap does not check for it. */
	if (cap_setgroups(stays_root ? 0 : plan->gid, plan->group_count, plan->groups) < 0 ||
	    prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0) < 0)
		return -1;
	return cap_setuid(stays_root ? 0 : plan->uid);
}

static int forbid_new_privileges(struct confinement *jail)
{
	(void)jail;
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}

static int apply_landlock(struct confinement *jail)
{
	/* Domains that the agent makes could fill the host's audit log, outside our budgets. */
	const unsigned quiet =
		jail->plan.flags & PLAN_LANDLOCK_LOGS ? RESTRICT_SUBDOMAINS_UNLOGGED : 0;

	if (jail->plan.flags & PLAN_HAS_LANDLOCK &&
	    landlock_restrict_self(jail->landlock, quiet) < 0)
		return -1;
	close_fd(&jail->landlock);
	return 0;
}

/* The kernel says EINVAL for the first capability that it does not have. An old libcap hides that.
 */
static int narrow_bounding_set(uint64_t granted)
{
	for (cap_value_t each = 0; each < 64; each++)
		if (!(granted >> each & 1) && prctl(PR_CAPBSET_DROP, each, 0, 0, 0) < 0)
			return errno == EINVAL && each > CAP_CHECKPOINT_RESTORE ? 0 : -1;
	return 0;
}

/* The jail's root keeps these across exec, and loses them when it becomes another user. */
static int keep_only(uint64_t granted)
{
	const unsigned always = SECBIT_NOROOT_LOCKED | SECBIT_NO_SETUID_FIXUP_LOCKED |
				SECBIT_NO_CAP_AMBIENT_RAISE | SECBIT_NO_CAP_AMBIENT_RAISE_LOCKED;
	/* KEEP_CAPS stays free for a root that changes user: it does not survive an exec. */
	const unsigned locks =
		granted ? always
			: always | SECBIT_NOROOT | SECBIT_NO_SETUID_FIXUP | SECBIT_KEEP_CAPS_LOCKED;
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[2] = { 0 };

	if (capget(&header, sets) < 0)
		return -1;
	sets[0].effective = sets[0].permitted;
	if (capset(&header, sets) < 0 || cap_set_secbits(locks) < 0 ||
	    narrow_bounding_set(granted) < 0)
		return -1;
	/* An empty inheritable set empties the ambient one. */
	memset(sets, 0, sizeof(sets));
	sets[0].effective = sets[0].permitted = (uint32_t)granted;
	return capset(&header, sets);
}

static int drop_capabilities(struct confinement *jail)
{
	const struct plan *plan = &jail->plan;

	if (keep_only(plan->capabilities) < 0)
		return -1;
	/* NOPRIV is all five sets empty, and the securebits set and locked. */
	errno = EPERM;
	if (!plan->capabilities && cap_get_mode() != CAP_MODE_NOPRIV)
		return -1;

	/* Try to use one: to name the host, or to become root (or as root, to become another). */
	const bool dropped = plan->capabilities
				     ? sethostname(JAIL_HOSTNAME, strlen(JAIL_HOSTNAME)) < 0
				     : setuid(!plan->uid) < 0 && setgid(!plan->gid) < 0;
	errno = EPERM;
	return dropped ? 0 : -1;
}

static int enter_label(struct confinement *jail)
{
	const bool apparmor = jail->plan.mac == MAC_APPARMOR;
	AUTO_CLOSE int label = take_fd(&jail->label);
	char actual[LABEL_MAX + 16] = "";

	if (jail->plan.mac == MAC_NONE)
		return 0;

	AUTO_FREE char *order = xformat(apparmor ? "changeprofile %s" : "%s", jail->plan.label);
	AUTO_FREE char *wanted = xformat(apparmor ? "%s (enforce)\n" : "%s", jail->plan.label);
	if (pwrite(label, order, strlen(order), 0) < 0 ||
	    pread(label, actual, sizeof(actual) - 1, 0) < 0)
		return -1;
	apparmor_unstack(actual);
	errno = EPERM;
	return text_equal(actual, wanted) ? 0 : -1;
}

/* Any change of credentials undoes both of these. */
static int shield_init(struct confinement *jail)
{
	(void)jail;
	if (prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) < 0)
		return -1;
	return prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}

/* The guard forbids new listeners, so the list and its listener are loaded first. */
static int load_filters(struct confinement *jail)
{
	if ((jail->modes.len && load_filter(&jail->modes) < 0) || deputy_load_list(jail) < 0)
		return -1;
	return load_filter(&jail->guard);
}

static const struct step {
	const char *what;
	int (*run)(struct confinement *jail);
} steps[] = {
	{ "enter the mount and cgroup namespaces", enter_namespaces },
	{ "enter the root", enter_root },
	{ "become the account", become_account },
	{ "set no_new_privs", forbid_new_privileges },
	{ "apply Landlock", apply_landlock }, /* it forbids mounting */
	{ "drop capabilities", drop_capabilities },
	{ "enter the MAC label", enter_label }, /* so that the label needs no capability */
	{ "shield the init", shield_init },
	{ "start the deputy", deputy_start }, /* its thread inherits all of the above */
	{ "load seccomp", load_filters },     /* last: it forbids the steps above */
};

int confine(struct confinement *jail, struct error *err)
{
	/* Opened through the host's /proc, on which nothing in the jail's policy can be mounted. */
	if (jail->plan.mac != MAC_NONE) {
		jail->label =
			open(jail->plan.mac == MAC_APPARMOR ? "/proc/self/attr/apparmor/current"
							    : "/proc/self/attr/current",
			     O_RDWR | O_CLOEXEC);
		if (jail->label < 0)
			return fail_errno(err, "open the MAC label");
	}
	for (size_t i = 0; i < COUNT(steps); i++)
		if (steps[i].run(jail) < 0)
			return fail_errno(err, "%s", steps[i].what);
	return 0;
}
