/*
 * tamper LOG PROCESS CALL NTH ACT COMMAND...
 *
 * Runs the command, and when that process among its descendants makes that call for the NTH time,
 * does the ACT: "fail" makes the call fail with EIO, "kill" and "stop" send the signal ahead of it.
 * Then it writes the pid to LOG and lets go of everything. With the ACT "list", LOG gets a line for
 * each call instead. strace can inject too, but not into just one process of a tree.
 *
 * A process is named by its program, and one that has run none by its parent and its place among
 * the children: "agentjail-build", "agentjail-build.2".
 */
#include <err.h>
#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define PROCESSES_MAX 1024

struct process {
	pid_t pid;
	char name[64]; /* empty until its parent's fork is reported */
	unsigned children;
	bool waits, doomed;
};

static struct process processes[PROCESSES_MAX];
static const char *target, *act;
static long call, calls_left;
static FILE *record;

static long trace(int request, pid_t pid, unsigned long address, unsigned long data)
{
	return syscall(SYS_ptrace, request, pid, address, data);
}

static struct process *find(pid_t pid)
{
	struct process *each = processes;

	for (; each->pid && each->pid != pid; each++)
		if (each == processes + PROCESSES_MAX - 1)
			errx(1, "too many processes");
	each->pid = pid;
	return each;
}

static void resume(const struct process *process, int signal)
{
	const bool watched = strcmp(act, "list") == 0 || strcmp(process->name, target) == 0;

	trace(watched ? PTRACE_SYSCALL : PTRACE_CONT, process->pid, 0, (unsigned)signal);
}

static void name_by_program(struct process *process)
{
	char path[32], words[256] = "";

	(void)snprintf(path, sizeof(path), "/proc/%d/cmdline", process->pid);

	FILE *file = fopen(path, "re");
	if (!file || !fread(words, 1, sizeof(words) - 2, file) || fclose(file))
		err(1, "%s", path);
	(void)snprintf(process->name, sizeof(process->name), "%.40s",
		       strcmp(strchr(words, '\0') + 1, "--init") == 0 ? "init" : basename(words));
	process->children = 0;
}

static void name_child(struct process *parent)
{
	unsigned long pid = 0;
	char name[sizeof(parent->name)];

	trace(PTRACE_GETEVENTMSG, parent->pid, 0, (unsigned long)&pid);
	(void)snprintf(name, sizeof(name), "%.50s.%u", parent->name, ++parent->children);

	struct process *child = find((pid_t)pid);
	memcpy(child->name, name, sizeof(name));
	if (child->waits)
		resume(child, 0);
}

static void overwrite(pid_t pid, bool result, long value)
{
#ifdef __x86_64__
	const size_t place =
		result ? offsetof(struct user, regs.rax) : offsetof(struct user, regs.orig_rax);

	if (trace(PTRACE_POKEUSER, pid, place, (unsigned long)value) == 0)
		return;
#endif
	errx(1, "cannot change a call of %d, which works only on x86-64", pid);
}

/* Returns true once the act is done. */
static bool see_call(struct process *process)
{
	struct __ptrace_syscall_info info = { 0 };

	trace(PTRACE_GET_SYSCALL_INFO, process->pid, sizeof(info), (unsigned long)&info);
	if (process->doomed) {
		overwrite(process->pid, true, -EIO);
		return true;
	}
	if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
		return false;
	if (strcmp(act, "list") == 0) {
		char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, (int)info.entry.nr);

		(void)fprintf(record, "%s %s\n", process->name, name ? name : "?");
		free(name);
	} else if ((long)info.entry.nr == call && --calls_left == 0) {
		if (strcmp(act, "fail") != 0)
			return kill(process->pid, strcmp(act, "kill") ? SIGSTOP : SIGKILL) == 0;
		overwrite(process->pid, false, -1);
		process->doomed = true;
	}
	return false;
}

/* A thread may end while its process stops, so its own id cannot serve to continue that. */
static pid_t process_of(pid_t thread)
{
	char line[64];
	pid_t pid = thread;

	(void)snprintf(line, sizeof(line), "/proc/%d/status", thread);

	FILE *file = fopen(line, "re");
	while (file && fgets(line, sizeof(line), file))
		if (strncmp(line, "Tgid:", strlen("Tgid:")) == 0)
			pid = (pid_t)strtol(line + strlen("Tgid:"), NULL, 10);
	if (file)
		(void)fclose(file);
	return pid;
}

/* Returns the process that was acted on, or 0 if all have ended without. */
static pid_t follow(void)
{
	int status;

	for (pid_t pid; (pid = waitpid(-1, &status, __WALL)) > 0;) {
		struct process *process = find(pid);
		const int event = status >> 16;
		const bool at_call = WSTOPSIG(status) == (SIGTRAP | 0x80);

		if (!WIFSTOPPED(status) || (process->waits = !process->name[0]))
			continue;
		if (at_call && see_call(process))
			return process_of(pid);
		if (event == PTRACE_EVENT_EXEC)
			name_by_program(process);
		else if (event && event != PTRACE_EVENT_STOP)
			name_child(process);
		resume(process, event || at_call ? 0 : WSTOPSIG(status));
	}
	return 0;
}

int main(int argc, char **argv)
{
	int go[2];

	if (argc < 7 || !(record = fopen(argv[1], "we")) || pipe(go) < 0)
		errx(2, "wrong usage, or no log");
	target = argv[2];
	call = seccomp_syscall_resolve_name(argv[3]);
	calls_left = strtol(argv[4], NULL, 10);
	act = argv[5];

	const pid_t child = fork();
	close(go[child == 0]);
	/* In a session of its own, what is stopped stays so when we leave. */
	if (child == 0 && setsid() > 0 && read(go[0], &(char){ 0 }, 1) == 0 && close(go[0]) == 0)
		execv(argv[6], argv + 6);
	if (child <= 0 || trace(PTRACE_SEIZE, child, 0,
				PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK |
					PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE) < 0)
		err(1, "%s", argv[6]);
	find(child)->name[0] = '-';
	/* ssh hangs up on its ProxyCommand, and waits for the pipes that we would hold. */
	(void)signal(SIGHUP, SIG_IGN);
	for (int fd = 0; fd <= STDOUT_FILENO; fd++)
		close(fd);
	close(go[1]);
	(void)fprintf(record, "%d\n", follow());
	return fclose(record) != 0;
}
