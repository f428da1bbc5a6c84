/* The host's layers, and then each way around the jail. */
#include <pwd.h>

#include "cli/common/command.h"
#include "cli/common/git_version.h"
#include "cli/config/review.h"
#include "cli/host/pam_stack.h"
#include "cli/host/sudo_rule.h"
#include "cli/setup/doctor_agent.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/store/account.h"
#include "lib/store/audit.h"
#include "lib/sys/file.h"
#include "lib/sys/host.h"
#include "lib/sys/presence.h"
#include "lib/sys/quota.h"
#include "lib/sys/spawn.h"

/* A layer that a policy needs is a failure in the review of the configuration. */
static void examine_cgroups(const struct host *host, struct findings *findings)
{
	static const char *const controllers[] = CONTROLLERS;
	AUTO_FREE char *missing = NULL;

	if (!host->cgroup_root) {
		finding(findings, VERDICT_FAIL, "cgroups",
			"absent: mount cgroup v2 at /sys/fs/cgroup");
		return;
	}
	finding(findings, VERDICT_OK, "cgroups", "present: v2 at %s, %s", host->cgroup_root,
		host->systemd ? "through systemd" : "without systemd");
	for (size_t i = 0; i < COUNT(controllers); i++)
		if (!host_has_controller(host, controllers[i]))
			xappend(&missing, " %s", controllers[i]);
	if (missing)
		finding(findings, VERDICT_WARN, "limits",
			"absent: cgroup v2 lacks the controllers%s; boot with cgroup_no_v1=all",
			missing);
	else
		finding(findings, VERDICT_OK, "limits", "present: memory, pids, cpu and io");
}

static void examine_kernel(const struct host *host, struct findings *findings)
{
	uint64_t most = 0;

	if (host->doubt.text[0]) {
		finding(findings, VERDICT_FAIL, "kernel", "%s", host->doubt.text);
		return;
	}
	if (file_number(AT_FDCWD, "/proc/sys/user/max_user_namespaces", NULL, &most) == 0 && most &&
	    file_exists("/proc/self/ns/time"))
		finding(findings, VERDICT_OK, "namespaces", "present: all eight");
	else
		finding(findings, VERDICT_FAIL, "namespaces",
			"absent: the kernel needs time and user namespaces, and "
			"user.max_user_namespaces above 0");
	if (file_exists("/proc/sys/kernel/seccomp/actions_avail"))
		finding(findings, VERDICT_OK, "seccomp", "present: filters");
	else
		finding(findings, VERDICT_FAIL, "seccomp",
			"absent: use a kernel with seccomp filters");
	if (host->landlock_abi)
		finding(findings, VERDICT_OK, "landlock", "present: ABI %d", host->landlock_abi);
	else
		finding(findings, VERDICT_WARN, "landlock",
			"absent: add landlock to the kernel's lsm= option");
}

static void examine_mac(const struct host *host, struct findings *findings)
{
	const char *name = mac_name(host->mac);

	if (host->mac == MAC_NONE)
		finding(findings, VERDICT_WARN, "mac",
			"absent: enable AppArmor or SELinux, then run \"agentjail setup\"");
	else if (!host->mac_enforcing)
		finding(findings, VERDICT_WARN, "mac",
			"absent: SELinux is permissive; run: setenforce 1");
	else if (!host->mac_loaded)
		finding(findings, VERDICT_WARN, "mac",
			"absent: %s does not enforce our policy; run \"agentjail setup\"", name);
	else
		finding(findings, VERDICT_OK, "mac", "present: %s enforces our policy", name);
}

static void examine_git(struct findings *findings)
{
	AUTO_FREE char *said = NULL;
	struct error err;

	if (spawn_run(ARGV("git", "version"), &said, &err) < 0)
		finding(findings, VERDICT_OK, "git", "absent: only projects need it (%s)",
			err.text);
	else if (git_check_version(said, &err) < 0)
		finding(findings, VERDICT_OK, "git", "absent: %s", err.text);
	else
		finding(findings, VERDICT_OK, "git", "present: projects can be lent");
}

static void examine_installation(struct findings *findings)
{
	AUTO_CLOSE int work = open(WORK_DIR, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	struct error err;

	const int quotas = work < 0 ? 0 : quota_available(work);

	if (quotas < 0)
		finding(findings, VERDICT_FAIL, "disk", "ask for the quotas of %s: %s", WORK_DIR,
			strerror(errno));
	else if (quotas)
		finding(findings, VERDICT_OK, "disk", "present: project quotas on %s", WORK_DIR);
	else
		finding(findings, VERDICT_OK, "disk",
			"no quotas: agents are stopped before the disk is full; \"agentjail setup "
			"--storage SIZE\" gives each a limit");
	if (installation_check(&err) < 0 || audit_check(IN_FILE, &err) < 0)
		finding(findings, VERDICT_FAIL, "install", "%s", err.text);
	else if (fstat(work, &status) < 0)
		finding(findings, VERDICT_FAIL, "install",
			"cannot open %s; run \"agentjail setup\"", WORK_DIR);
	else if (status.st_uid != 0 || status.st_mode & 077)
		finding(findings, VERDICT_FAIL, "install",
			"others can enter %s; make it root's, mode 700", WORK_DIR);
	else
		finding(findings, VERDICT_OK, "install",
			"only root can change our programs and log");
	if (pam_stacks_check(&err) < 0)
		finding(findings, VERDICT_FAIL, "pam", "%s", err.text);
	else
		finding(findings, VERDICT_OK, "pam", "our lines come first for sshd, cron and at");
	if (sudo_rule_check(&err) < 0)
		finding(findings, VERDICT_WARN, "owners", "%s", err.text);
}

/* Also finds those with jailsh as their shell, whom nothing else here would list. */
static int list_suspects(struct strings *names, struct error *err)
{
	if (account_list_agents(names, err) < 0)
		return -1;
	setpwent();
	for (const struct passwd *entry; (entry = getpwent());)
		if (text_equal(entry->pw_shell, JAILSH_PATH))
			strings_add(names, entry->pw_name);
	endpwent();
	strings_sort(names);
	return 0;
}

static int doctor(const struct arguments *arguments, struct error *err)
{
	AUTO_STRINGS struct strings names = { 0 };
	struct findings findings = { 0 };
	struct host host;

	host_probe(&host);
	examine_kernel(&host, &findings);
	examine_cgroups(&host, &findings);
	examine_mac(&host, &findings);
	if (host_can_watch(&host))
		finding(&findings, VERDICT_OK, "bpf", "present: watch = yes can be used");
	else
		finding(&findings, VERDICT_OK, "bpf", "absent: only watch = yes needs %s",
			host_watch_needs());
	examine_git(&findings);
	examine_installation(&findings);
	review_config(NULL, &findings);
	if (list_suspects(&names, err) < 0)
		finding(&findings, VERDICT_FAIL, "account", "%s", err->text);
	examine_agents(&names, &findings);
	return findings_print(&findings, arguments->option[OPT_JSON]);
}

const struct command_spec doctor_command = {
	.name = "doctor",
	.synopsis = "[--json]",
	.summary = "Examine the host's layers, and each way around the jail",
	.help = "Says which layers this host has, and looks for anything that would let an agent "
		"act\n"
		"outside a jail. It mends nothing, and exits 1 if any line says \"fail\".\n",
	.options = TAKES(OPT_JSON),
	.needs_root = true,
	.run = doctor,
};
