#include "cli/host/session.h"

#include <grp.h>
#include <signal.h>
#include <sys/wait.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quote.h"
#include "lib/base/report.h"
#include "lib/base/text.h"
#include "lib/store/account.h"
#include "lib/store/pam_rules.h"
#include "lib/sys/file.h"
#include "lib/sys/presence.h"
#include "lib/sys/process.h"
#include "lib/sys/spawn.h"

static int converse(int count, const struct pam_message **messages, struct pam_response **responses,
		    void *context)
{
	struct session *session = context;

	for (int i = 0; i < count; i++) {
		const char *ours = text_after(messages[i]->msg, "agentjail: ");

		if (messages[i]->msg_style != PAM_ERROR_MSG &&
		    messages[i]->msg_style != PAM_TEXT_INFO)
			return PAM_CONV_ERR;
		fail(&session->said, "%s", ours ? ours : messages[i]->msg);
	}
	*responses = xcalloc((size_t)count, sizeof(**responses));
	return PAM_SUCCESS;
}

/* Each word in single quotes, so that the jail's shell passes it on unchanged. */
static char *quote(const char *const *argv)
{
	char *command = NULL;

	for (; *argv; argv++) {
		AUTO_FREE char *word = text_quote(*argv);

		xappend(&command, "%s%s", command ? " " : "", word);
	}
	return command;
}

/* Our auth line ignores everything, and a stack that does only that reports a failure. */
static void establish(const struct session *session)
{
	pam_setcred(session->pam, PAM_ESTABLISH_CRED);
}

__attribute__((noreturn)) static void become_shell(const struct session *session,
						   const struct account *account, char *command,
						   int socket)
{
	char *const argv[] = { "jailsh", command ? "-c" : NULL, command, NULL };

	/* These tell of the admin's connection. jailsh drops all other variables but a few. */
	unsetenv("SSH_CLIENT");
	unsetenv("SSH_CONNECTION");
	unsetenv("SSH_ORIGINAL_COMMAND");
	if ((socket < 0 || (dup2(socket, STDIN_FILENO) >= 0 && dup2(socket, STDOUT_FILENO) >= 0)) &&
	    setgid(account->gid) == 0 && setgroups(account->groups.count, account->gids) == 0) {
		establish(session);
		closefrom(STDERR_FILENO + 1);
		if (setuid(account->uid) == 0)
			execv(JAILSH_PATH, argv);
	}
	report("start %s: %s", JAILSH_PATH, strerror(errno));
	_exit(1);
}

static int conclude(const struct session *session, int result, struct error *err)
{
	if (result == PAM_SUCCESS)
		return 0;
	return fail(err, "%s",
		    session->said.text[0] ? session->said.text
					  : pam_strerror(session->pam, result));
}

int session_admit(struct session *session, const char *name, struct error *err)
{
	const struct pam_conv conversation = { converse, session };

	if (!session->service && !file_exists(PAM_DIR "/" PAM_RUN_SERVICE))
		return fail(err, "agentjail is not set up on this host; run \"agentjail setup\"");

	int result = pam_start(session->service ? session->service : PAM_RUN_SERVICE, name,
			       &conversation, &session->pam);
	if (result == PAM_SUCCESS && session->source)
		result = pam_set_item(session->pam, PAM_RHOST, session->source);
	if (result == PAM_SUCCESS && session->service)
		result = pam_set_item(session->pam, PAM_TTY, "ssh");
	return conclude(session, result == PAM_SUCCESS ? pam_acct_mgmt(session->pam, 0) : result,
			err);
}

int session_start(struct session *session, const char *name, const char *const *argv, int socket,
		  struct error *err)
{
	AUTO_ACCOUNT struct account account = { 0 };
	AUTO_FREE char *command = quote(argv);

	if (account_lookup_agent(name, &account, err) < 0 || session_admit(session, name, err) < 0)
		return -1;
	establish(session);
	if (conclude(session, pam_open_session(session->pam, 0), err) < 0)
		return -1;
	session->opened = true;
	session->shell = fork();
	if (session->shell == 0)
		become_shell(session, &account, command, socket);
	return session->shell < 0 ? fail_errno(err, "start the shell") : 0;
}

/* The terminal sends its signals to the shell as well; any other is for us to pass on. */
static int await_shell(pid_t shell)
{
	static const int awaited[] = {
		SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2
	};
	siginfo_t caught;
	sigset_t set;
	int status = 0;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT(awaited); i++)
		sigaddset(&set, awaited[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	for (pid_t done; (done = waitpid(shell, &status, WNOHANG)) != shell;) {
		if (done < 0)
			return 1;
		if (sigwaitinfo(&set, &caught) > 0 && caught.si_signo != SIGCHLD &&
		    caught.si_code != SI_KERNEL)
			kill(shell, caught.si_signo);
	}
	return shell_status(status);
}

int session_finish(struct session *session)
{
	const int status = session->shell > 0 ? await_shell(session->shell) : 1;

	if (session->opened)
		pam_close_session(session->pam, 0);
	if (session->pam)
		pam_end(session->pam, PAM_SUCCESS);
	return status;
}
