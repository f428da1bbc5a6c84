#include "lib/sys/host.h"

#include <linux/capability.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/cgroup.h"
#include "lib/sys/file.h"
#include "lib/sys/landlock.h"
#include "lib/sys/presence.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

/* Only these answers mean that the host lacks something. A refusal to look is not among them. */
static void note_failure(struct host *host, const char *what)
{
	if (errno != ENOENT && errno != ENOSYS && errno != EOPNOTSUPP)
		fail_errno(&host->doubt, "look for %s", what);
}

static char *probe_file(struct host *host, const char *path)
{
	char *text = file_read(AT_FDCWD, path);

	if (!text)
		note_failure(host, path);
	return text;
}

static bool probe_path(struct host *host, const char *path)
{
	const bool there = file_exists(path);

	if (!there)
		note_failure(host, path);
	return there;
}

static void probe_controllers(struct host *host)
{
	AUTO_FREE char *path = xformat("%s/cgroup.controllers", host->cgroup_root);
	AUTO_FREE char *names = probe_file(host, path);

	if (names)
		(void)snprintf(host->controllers, sizeof(host->controllers), " %.*s ",
			       (int)strcspn(names, "\n"), names);
}

static bool file_starts(struct host *host, const char *path, const char *prefix)
{
	AUTO_FREE char *text = probe_file(host, path);

	return text && text_after(text, prefix);
}

static bool is_enforced(const char *profiles, const char *name)
{
	AUTO_FREE char *mode = profiles ? text_field(profiles, name) : NULL;

	return mode && text_equal(mode, "(enforce)");
}

static void probe_mac(struct host *host)
{
	if (file_starts(host, "/sys/module/apparmor/parameters/enabled", "Y")) {
		AUTO_FREE char *all = probe_file(host, "/sys/kernel/security/apparmor/profiles");

		host->mac = MAC_APPARMOR;
		host->mac_enforcing = true;
		host->mac_loaded = is_enforced(all, APPARMOR_PROFILE) &&
				   is_enforced(all, APPARMOR_ROOT_PROFILE) &&
				   is_enforced(all, APPARMOR_NESTING_PROFILE);
	} else if (probe_path(host, SELINUX_FS "/class/process")) {
		AUTO_FREE char *label = mac_process_label(MAC_SELINUX, RANGE_FIRST, DOMAIN_PLAIN);

		host->mac = MAC_SELINUX;
		host->mac_enforcing = !file_starts(host, SELINUX_FS "/enforce", "0");
		/* The kernel takes only a context that the loaded policy defines. */
		host->mac_loaded = file_write(AT_FDCWD, SELINUX_FS "/context", label) == 0;
		if (!host->mac_loaded && errno != EINVAL)
			note_failure(host, "agentjail's SELinux policy");
	}
}

static bool has_bpf_lsm(struct host *host)
{
	AUTO_FREE char *active = probe_file(host, "/sys/kernel/security/lsm");

	return active && strstr(active, "bpf") && probe_path(host, KERNEL_TYPES) &&
	       probe_path(host, WATCH_PROGRAM);
}

/* Some of RHEL's kernels give an ABI without all of its scopes. */
static int probe_landlock(struct host *host)
{
	const struct ruleset_attributes scopes = { .scoped = SCOPE_ABSTRACT_UNIX_SOCKET |
							     SCOPE_SIGNAL };
	const int abi = landlock_create_ruleset(NULL, (size_t)0, LANDLOCK_CREATE_RULESET_VERSION);

	if (abi < 0)
		note_failure(host, "Landlock");
	/* Under ABI 1, no file could be moved to another directory. */
	if (abi < LANDLOCK_HAS_SCOPES)
		return abi >= 2 ? abi : 0;

	AUTO_CLOSE int rules = landlock_create_ruleset(&scopes, sizeof(scopes), 0);
	return rules < 0 && errno == EINVAL ? LANDLOCK_HAS_SCOPES - 1 : abi;
}

/* By what the kernel can do, since a distribution may have added that to an older one. */
static void probe_fitness(struct host *host)
{
	AUTO_FREE char *ids = probe_file(host, "/proc/self/uid_map");

	if ((ids && !strstr(ids, " 4294967295")) ||
	    prctl(PR_CAPBSET_READ, CAP_SYS_ADMIN, 0, 0, 0) == 0)
		fail(&host->doubt,
		     "this host is an unprivileged container, in which no jail can be "
		     "built; use a virtual machine, or the host around it");
	else if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
			 SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
			 NULL) < 0 &&
		 errno == EINVAL)
		fail(&host->doubt,
		     "this kernel is too old for agentjail; install Linux 6.1 or later, "
		     "such as Ubuntu's linux-generic-hwe-22.04");
}

void host_probe(struct host *host)
{
	*host = (struct host){ 0 };
	host->systemd = probe_path(host, SYSTEMD_MARK);
	if (!(host->cgroup_root = host_cgroup_root()))
		note_failure(host, "cgroup v2");

	host->landlock_abi = probe_landlock(host);
	if (host->cgroup_root)
		probe_controllers(host);
	probe_mac(host);
	host->bpf_lsm = has_bpf_lsm(host);
	probe_fitness(host);
}

bool host_has_controller(const struct host *host, const char *name)
{
	AUTO_FREE char *word = xformat(" %s ", name);

	return strstr(host->controllers, word) != NULL;
}

/* False if we cannot tell: a failure to attach then refuses the login. */
static bool kernel_lacks(const char *function)
{
	FILE *file = fopen(KERNEL_TYPES, "re");
	struct stat status;

	if (!file)
		return false;

	const size_t size = fstat(fileno(file), &status) < 0 ? 0 : (size_t)status.st_size;
	AUTO_FREE char *types = xcalloc(size + 1, 1);
	const bool is_whole = fread(types, size, 1, file) == 1;

	(void)fclose(file);
	return is_whole && !memmem(types, size, function, strlen(function) + 1);
}

bool host_can_watch(const struct host *host)
{
	return host->bpf_lsm && !(*BPF_LSM_NEEDS && kernel_lacks(BPF_LSM_NEEDS));
}

const char *host_watch_needs(void)
{
	return file_exists(WATCH_PROGRAM) ? "a kernel with BTF, and bpf in its lsm= option (on "
					    "arm64, Linux 6.4 or later)"
					  : "a build of agentjail with libbpf 1.0 or later";
}
