
#include "libexec/root/build/host_session.h"

#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/text.h"
#include "lib/store/pam_rules.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"

#define SUBSTACKS_MAX 16

/* These modules would start something outside the jail, or change sshd's own process. */
static const char *const left_out[] = {
	"pam_apparmor",		"pam_cgfs",	     "pam_cgroup",   "pam_chroot",
	"pam_ck_connector",	"pam_ecryptfs",	     "pam_elogind",  "pam_env",
	"pam_fscrypt",		"pam_gnome_keyring", "pam_kwallet5", "pam_mail",
	"pam_mkhomedir",	"pam_motd",	     "pam_mount",    "pam_namespace",
	"pam_oddjob_mkhomedir", "pam_selinux",	     "pam_ssh",	     "pam_systemd",
	"pam_systemd_home",	"pam_tmpdir",	     "pam_xauth",
};

/* Logins read these at any time, so one is replaced in one step, and only when it differs. */
static int publish(const char *name, const char *text, struct error *err)
{
	AUTO_FREE char *path = xformat("%s/%s", HOST_SESSION_DIR, name);
	AUTO_FREE char *now = file_read(AT_FDCWD, path);

	if (now && text_equal(now, text))
		return 0;
	if (dir_ensure(RUN_DIR, 0700, err) < 0 || dir_ensure(HOST_SESSION_DIR, 0700, err) < 0)
		return -1;
	return file_replace(path, text, 0600, err);
}

/* pam_permit takes the place of a module that is left out, so that jumps keep their length. */
static int copy_stack(const struct pam_rules *rules, const char *name, unsigned *substacks,
		      struct error *err)
{
	AUTO_FREE char *text = xstrdup("");

	for (size_t i = 0; i < rules->count; i++) {
		const struct pam_rule *rule = &rules->item[i];
		AUTO_PAM_RULES struct pam_rules inner = { 0 };
		AUTO_FREE char *module = pam_rule_name(rule);

		xappend(&text, "%ssession %s ", rule->quiet ? "-" : "", rule->control);
		if (strcasecmp(rule->control, "substack") != 0) {
			if (text_among(module, left_out, COUNT(left_out)))
				xappend(&text, "pam_permit.so\n");
			else
				xappend(&text, "%s %s\n", rule->module, rule->arguments);
			continue;
		}
		if (++*substacks > SUBSTACKS_MAX)
			return fail(err, "sshd's PAM stack has more than %d substacks",
				    SUBSTACKS_MAX);

		AUTO_FREE char *file = xformat("substack-%u", *substacks);
		if (pam_rules_load(rule->module, "session", &inner, err) < 0 ||
		    copy_stack(&inner, file, substacks, err) < 0)
			return -1;
		xappend(&text, "%s/%s\n", HOST_SESSION_DIR, file);
	}
	return publish(name, text, err);
}

int host_session_prepare(const struct login *login, struct error *err)
{
	AUTO_PAM_RULES struct pam_rules rules = { 0 };
	unsigned substacks = 0;

	if (!text_equal(login->service, PAM_SSHD_SERVICE))
		return 0;
	/* libpam complains to syslog where there is no "other". */
	if (pam_rules_in_force(PAM_SSHD_SERVICE, "session", &rules, err) < 0 ||
	    publish("other", "", err) < 0)
		return -1;
	return copy_stack(&rules, PAM_SSHD_SERVICE, &substacks, err);
}
