#include "cli/host/mac.h"

#include <sys/xattr.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/sys/file.h"
#include "lib/sys/spawn.h"
#include "lib/sys/trusted.h"

#define PROFILE_FILE "/etc/apparmor.d/" APPARMOR_PROFILE
#define MODULE_FILE DATADIR "/selinux/agentjail.cil"
#define LOADED_COPY STATE_DIR "/selinux-loaded.cil"

/* From the kernel's AppArmor interface. */
#define AA_CLASS_FILE 2
#define AA_MAY_WRITE 2U
#define AA_MAY_READ 4U

static int load_apparmor(struct changes *changes, struct error *err)
{
	AUTO_FREE char *profile = file_read_trusted(DATADIR "/apparmor/agentjail", NULL, err);

	if (!profile || change_file(changes, PROFILE_FILE, profile, err) < 0)
		return -1;
	return spawn_run(ARGV("apparmor_parser", "--replace", "--skip-cache", PROFILE_FILE), NULL,
			 err);
}

static int load_selinux(struct changes *changes, const struct host *host, struct error *err)
{
	AUTO_FREE char *module = file_read_trusted(MODULE_FILE, NULL, err);
	AUTO_FREE char *loaded = file_read(AT_FDCWD, LOADED_COPY);

	if (!module)
		return -1;
	/* Rebuilding the host's policy takes a while, so it is done only when needed. */
	if (!(host->mac_loaded && loaded && text_equal(loaded, module)) &&
	    (spawn_run(ARGV("semodule", "--install", MODULE_FILE), NULL, err) < 0 ||
	     change_file(changes, LOADED_COPY, module, err) < 0))
		return -1;
	return spawn_run(ARGV("restorecon", "-R", JAILSH_PATH, LIBEXECDIR, MODULE_PATH, DATADIR,
			      LOG_DIR, RUN_DIR, STATE_DIR),
			 NULL, err);
}

int mac_load(struct changes *changes, const struct host *host, struct error *err)
{
	if (host->mac == MAC_APPARMOR)
		return load_apparmor(changes, err);
	return host->mac == MAC_SELINUX ? load_selinux(changes, host, err) : 0;
}

int mac_relabel(const char *path, struct error *err)
{
	struct host host;

	host_probe(&host);
	return host.mac == MAC_SELINUX ? spawn_run(ARGV("restorecon", "-R", path), NULL, err) : 0;
}

int mac_label_workspace(const char *path, struct error *err)
{
	struct host host;

	host_probe(&host);
	if (host.mac != MAC_SELINUX)
		return 0;
	return spawn_run(ARGV("chcon", "-Rh", "system_u:object_r:agentjail_work_t:s0", path), NULL,
			 err);
}

/* Both kernel interfaces take a question and then give the answer on the same descriptor. */
static char *ask_kernel(const char *path, const char *question, size_t length)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC);

	return fd < 0 || write(fd, question, length) < 0 ? NULL : file_read_fd(fd, NULL);
}

static int check_apparmor(const char *path, bool directory, bool writable, struct error *err)
{
	AUTO_FREE char *question = xformat("label|%s|%c%s%s", APPARMOR_PROFILE, AA_CLASS_FILE, path,
					   directory ? "/" : "");
	const unsigned long wanted = AA_MAY_READ | (writable ? AA_MAY_WRITE : 0);
	const size_t length = strlen(question);

	for (int separators = 0; separators < 2; separators++)
		*(char *)memchr(question, '|', length) = '\0';

	AUTO_FREE char *answer =
		ask_kernel("/sys/kernel/security/apparmor/.access", question, length);
	AUTO_FREE char *allowed = answer ? text_field(answer, "allow") : NULL;
	if (!allowed)
		return fail_errno(err, "ask AppArmor about %s", path);
	if ((strtoul(allowed, NULL, 16) & wanted) != wanted)
		return fail(err,
			    "AppArmor keeps %s from every jail (see %s); share a copy elsewhere",
			    path, PROFILE_FILE);
	return 0;
}

static int check_selinux(int share, const char *path, bool writable, struct error *err)
{
	AUTO_FREE char *opened = xformat("/proc/self/fd/%d", share);
	const char *permission = writable ? SELINUX_FS "/class/file/perms/write"
					  : SELINUX_FS "/class/file/perms/read";
	char label[256] = "";
	uint64_t class, bit;

	if (getxattr(opened, "security.selinux", label, sizeof(label) - 1) < 0 ||
	    file_number(AT_FDCWD, SELINUX_FS "/class/file/index", NULL, &class) < 0 ||
	    file_number(AT_FDCWD, permission, NULL, &bit) < 0)
		return fail_errno(err, "read the SELinux label of %s", path);

	/* A filesystem without labels has no idmapped mounts either, and so gets a file server. */
	AUTO_FREE char *jail = mac_process_label(MAC_SELINUX, RANGE_FIRST, DOMAIN_PLAIN);
	const char *const subjects[] = { jail, "system_u:system_r:agentjail_files_t:s0" };
	for (size_t i = 0; i < COUNT(subjects); i++) {
		AUTO_FREE char *question = xformat("%s %s %u", subjects[i], label, (unsigned)class);
		AUTO_FREE char *answer =
			ask_kernel(SELINUX_FS "/access", question, strlen(question));

		if (!answer)
			return fail_errno(err, "ask SELinux about %s", path);
		if (strtoul(answer, NULL, 16) >> (bit - 1) & 1)
			return 0;
	}
	return fail(err,
		    "%s needs the SELinux type agentjail_share_t; run: semanage fcontext -a -t "
		    "agentjail_share_t '%s(/.*)?' && restorecon -R '%s'",
		    path, path, path);
}

int mac_check_share(const struct host *host, int share, const char *path, bool writable,
		    struct error *err)
{
	struct stat status;

	if (!host->mac_loaded || !host->mac_enforcing)
		return 0;
	if (host->mac == MAC_SELINUX)
		return check_selinux(share, path, writable, err);
	return check_apparmor(path, fstat(share, &status) == 0 && S_ISDIR(status.st_mode), writable,
			      err);
}
