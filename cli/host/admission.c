#include "cli/host/admission.h"

#include <fnmatch.h>

#include "cli/host/session.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/proto/channel.h"
#include "lib/store/forced_commands.h"
#include "lib/store/pam_rules.h"

/*
 * Returns 1 if a pattern of the setting covers one of the names, 0 if none does, and -1 if there
 * is no such setting. The client's address is not known, so USER@HOST counts only where it admits.
 */
static int is_listed(const char *settings, const char *keyword, char *const *names, size_t count)
{
	AUTO_STRINGS struct strings lines = { 0 };
	int listed = -1;

	text_split(settings, "\n", &lines);
	for (size_t i = 0; i < lines.count; i++) {
		AUTO_FREE char *pattern = text_field(lines.item[i], keyword);

		if (pattern && text_equal(keyword, "allowusers") && strchr(pattern, '@'))
			*strrchr(pattern, '@') = '\0';
		for (size_t j = 0; pattern && listed < 1 && j < count; j++)
			listed = fnmatch(pattern, names[j], FNM_NOESCAPE) == 0;
	}
	return listed;
}

static bool takes_a_key_alone(const char *methods)
{
	AUTO_STRINGS struct strings lists = { 0 };

	text_split(methods ? methods : "any", " ", &lists);
	for (size_t i = 0; i < lists.count; i++)
		if (text_equal(lists.item[i], "any") || text_equal(lists.item[i], "publickey") ||
		    text_equal(lists.item[i], "publickey,publickey"))
			return true;
	return false;
}

int admission_check_sshd(const struct account *account, const char *settings, struct error *err)
{
	const struct strings *groups = &account->groups;
	AUTO_FREE char *methods = text_field(settings, "authenticationmethods");
	AUTO_FREE char *forced = text_field(settings, "forcecommand");
	AUTO_STRINGS struct strings gates = { 0 };

	if (is_listed(settings, "denyusers", &account->name, 1) > 0)
		return fail(err, "sshd's DenyUsers covers it; take it out there");
	if (is_listed(settings, "allowusers", &account->name, 1) == 0)
		return fail(err, "sshd's AllowUsers does not name it; add %s there", account->name);
	if (is_listed(settings, "denygroups", groups->item, groups->count) > 0)
		return fail(err, "sshd's DenyGroups covers one of its groups; take it out there");
	if (is_listed(settings, "allowgroups", groups->item, groups->count) == 0)
		return fail(err, "sshd's AllowGroups names none of its groups; add %s there",
			    AGENT_GROUP);
	if (strstr(settings, "\npubkeyauthentication no\n") || !takes_a_key_alone(methods))
		return fail(
			err,
			"sshd's PubkeyAuthentication or AuthenticationMethods does not let a key "
			"suffice; change that under \"Match Group %s\"",
			AGENT_GROUP);
	if (forced_commands_read(account->name, &gates, err) < 0)
		return -1;
	return forced ? forced_commands_check(&gates, forced, strlen(forced), err) : 0;
}

/* PAM does not say which module has refused, so this names all that might have. */
static char *list_suspects(void)
{
	static const char *const plain[] = { "pam_deny", "pam_permit" };
	AUTO_PAM_RULES struct pam_rules rules = { 0 };
	char *names = xstrdup("");
	struct error ignored;

	pam_rules_in_force(PAM_SSHD_SERVICE, "account", &rules, &ignored);
	for (size_t i = 0; i < rules.count; i++) {
		AUTO_FREE char *name = pam_rule_name(&rules.item[i]);

		if (!text_among(name, plain, COUNT(plain)))
			xappend(&names, " %s%s", name,
				text_equal(name, "pam_access") ? " (/etc/security/access.conf)"
							       : "");
	}
	return names;
}

int admission_try(const char *account, const char *source, struct error *err)
{
	struct session session = { .service = PAM_SSHD_SERVICE, .source = source };
	const int admitted = session_admit(&session, account, err);

	session_finish(&session);
	if (admitted == 0 || text_after(err->text, "login refused: "))
		return admitted;

	AUTO_FREE char *suspects = list_suspects();
	return fail_within(err, "from %s, one of these in %s/%s refuses it:%s", source, PAM_DIR,
			   PAM_SSHD_SERVICE, suspects);
}
