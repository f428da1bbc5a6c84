#include "cli/host/sshd.h"

#include <ctype.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/text.h"
#include "lib/store/account.h"
#include "lib/store/forced_commands.h"
#include "lib/sys/file.h"
#include "lib/sys/file_replace.h"
#include "lib/sys/presence.h"
#include "lib/sys/search.h"
#include "lib/sys/spawn.h"

#define DROP_IN_DIR SSHD_CONFIG ".d"
#define DROP_IN DROP_IN_DIR "/00-agentjail.conf"
#define TRIAL_FILE STATE_DIR "/sshd-trial"
#define MATCH_AGENTS "Match Group " AGENT_GROUP "\n"

char *sshd_settings(const char *user, struct error *err)
{
	AUTO_FREE char *login =
		xformat("user=%s,host=localhost,addr=127.0.0.1,laddr=127.0.0.1,lport=22", user);
	char *settings = NULL;

	/* Debian's sshd wants this even for a test, and only its service makes it. */
	if (file_exists("/etc/debian_version"))
		mkdir("/run/sshd", 0755);
	spawn_run(ARGV("sshd", "-T", "-C", login), &settings, err);
	/* From OpenSSH 10.4 on, the keywords are in mixed case. */
	for (char *c = settings; c && *c; c += *c == '\n') {
		for (; *c && !isspace((unsigned char)*c); c++)
			*c = (char)tolower((unsigned char)*c);
		c = strchrnul(c, '\n');
	}
	return settings;
}

/* Whether some line is exactly NAME VALUE. */
static bool has_setting(const char *settings, const char *name, const char *value)
{
	AUTO_FREE char *line = xformat("\n%s %s\n", name, value);

	return strcasestr(settings, line) != NULL;
}

int sshd_check_pam(const char *settings, struct error *err)
{
	AUTO_FREE char *service = text_field(settings, "pamservicename");

	if (!has_setting(settings, "usepam", "yes"))
		return fail(err, "sshd does not use PAM; set \"UsePAM yes\" in %s", SSHD_CONFIG);
	if (service && !text_equal(service, "sshd"))
		return fail(err, "sshd uses the PAM service %s; take out PAMServiceName", service);
	return 0;
}

bool sshd_uses_internal_sftp(const char *settings)
{
	return strstr(settings, "\nsubsystem sftp internal-sftp") != NULL;
}

static char *read_snippet(bool admit, struct error *err)
{
	const char *path = admit ? DATADIR "/sshd/admit.conf" : DATADIR "/sshd/deny.conf";
	char *text = file_read(AT_FDCWD, path);

	if (text && strstr(text, MATCH_AGENTS))
		return text;
	fail(err, "%s is missing or damaged; install agentjail again", path);
	free(text);
	return NULL;
}

/* The settings for agents, which end the snippet. */
static const char *agents_block(const char *snippet)
{
	return strstr(snippet, MATCH_AGENTS) + strlen(MATCH_AGENTS);
}

static int check_snippet(const char *settings, const char *snippet, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };

	text_words(agents_block(snippet), &words);
	for (size_t i = 0; i + 1 < words.count; i += 2)
		if (!has_setting(settings, words.item[i], words.item[i + 1]))
			return fail(
				err,
				"\"%s %s\" is not in force for agents; %s must include %s ahead of "
				"any Match",
				words.item[i], words.item[i + 1], SSHD_CONFIG, DROP_IN);
	return 0;
}

int sshd_check_drop_in(const char *settings, struct error *err)
{
	if (file_exists(VESTIBULE_MARK))
		return fail(err, "%s must not exist on the host; remove it", VESTIBULE_MARK);

	AUTO_FREE char *snippet = read_snippet(true, err);

	return snippet ? check_snippet(settings, snippet, err) : -1;
}

static int check_user(const char *user, const char *snippet, bool admit, struct error *err)
{
	AUTO_FREE char *settings = sshd_settings(user, err);

	if (!settings || (admit && sshd_check_pam(settings, err) < 0))
		return -1;
	return check_snippet(settings, snippet, err);
}

static int include_drop_in(struct changes *changes, struct error *err)
{
	static const char line[] = "Include " DROP_IN "\n";
	AUTO_FREE char *before = file_read(AT_FDCWD, SSHD_CONFIG);

	if (!before)
		return fail_errno(err, "read %s", SSHD_CONFIG);

	AUTO_FREE char *after = xformat("%s%s", text_after(before, line) ? "" : line, before);
	return change_file(changes, SSHD_CONFIG, after, err);
}

/*
 * From OpenSSH 9.5 on, agents can have an sftp server that goes through their shell. An earlier one
 * would not start with that line, so it is tried where no sshd looks.
 */
static void replace_internal_sftp(char **drop_in)
{
	AUTO_FREE char *server = path_search(
		"sftp-server", "/usr/lib/openssh:/usr/libexec/openssh:/usr/lib/ssh:/usr/libexec");
	AUTO_FREE char *trial =
		xformat("Include " SSHD_CONFIG "\n" MATCH_AGENTS "\tSubsystem sftp %s\n",
			server ? server : "");
	struct error ignored;

	if (server && file_replace(TRIAL_FILE, trial, 0600, &ignored) == 0 &&
	    spawn_run(ARGV("sshd", "-t", "-f", (TRIAL_FILE)), NULL, &ignored) == 0)
		xappend(drop_in, "%s", agents_block(trial));
	unlink(TRIAL_FILE);
}

static int check_agents(const char *snippet, bool admit, struct error *err)
{
	AUTO_STRINGS struct strings agents = { 0 };

	if (account_list_agents(&agents, err) < 0)
		return -1;
	for (size_t i = 0; i < agents.count; i++) {
		AUTO_ACCOUNT struct account account = { 0 };
		struct error ignored;

		if (account_lookup_agent(agents.item[i], &account, &ignored) == 0 &&
		    check_user(account.name, snippet, admit, err) < 0)
			return fail_within(err, "%s", account.name);
	}
	return 0;
}

int sshd_change(struct changes *changes, bool admit, struct error *err)
{
	AUTO_FREE char *snippet = read_snippet(admit, err);
	AUTO_FREE char *before = snippet ? sshd_settings(STAND_IN, err) : NULL;

	/* The drop-in pins UsePAM, which must change nothing for people. */
	if (!before || (admit && sshd_check_pam(before, err) < 0))
		return -1;

	AUTO_FREE char *drop_in = xstrdup(snippet);
	AUTO_FREE char *trial =
		xformat("%sMatch User " STAND_IN "\n%s", snippet, agents_block(snippet));
	if (dir_ensure(DROP_IN_DIR, 0755, err) < 0 || change_file(changes, DROP_IN, trial, err) < 0)
		return -1;
	if (check_user(STAND_IN, snippet, admit, err) < 0 &&
	    (include_drop_in(changes, err) < 0 || check_user(STAND_IN, snippet, admit, err) < 0))
		return -1;
	if (admit && sshd_uses_internal_sftp(before))
		replace_internal_sftp(&drop_in);
	if (change_file(changes, DROP_IN, drop_in, err) < 0 ||
	    spawn_run(ARGV("sshd", "-t"), NULL, err) < 0)
		return -1;
	return check_agents(snippet, admit, err);
}
