#include "jailsh/single.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/sys/filter.h"
#include "lib/sys/process.h"

#define BLANKS " \t"
#define SYNTAX "|&;<>()$`*?[\n"

static int needs_shell(char c, struct error *err)
{
	return fail(err, "this jail runs one program and no shell, so %c must be in single quotes",
		    c);
}

/* Copies one word, and leaves *cursor behind it. */
static int scan_word(const char **cursor, char *out, struct error *err)
{
	const char *in = *cursor;
	char quote = 0;

	for (; *in && (quote || !strchr(BLANKS, *in)); in++) {
		if (*in == quote)
			quote = 0;
		else if (!quote && (*in == '\'' || *in == '"'))
			quote = *in;
		else if (quote != '\'' && *in == '\\' && in[1] &&
			 (!quote || strchr("\"\\$`", in[1])))
			*out++ = *++in;
		else if (quote != '\'' && strchr(quote ? "$`" : SYNTAX, *in))
			return needs_shell(*in, err);
		else
			*out++ = *in;
	}
	*out = '\0';
	*cursor = in;
	return quote ? fail(err, "the command has an unclosed %c", quote) : 0;
}

int single_split(const char *command, struct strings *words, struct error *err)
{
	AUTO_FREE char *word = xcalloc(strlen(command) + 1, 1);

	while (*(command += strspn(command, BLANKS))) {
		if (scan_word(&command, word, err) < 0)
			return -1;
		strings_add(words, word);
	}
	return 0;
}

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, (offset))
#define UNLESS_EQUAL(value, skip) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (value), 0, (skip))
#define TICKET_WORD(i) (offsetof(struct seccomp_data, args[3]) + (i) * sizeof(uint32_t))

int single_restrict(struct exec_ticket *ticket)
{
	if (getrandom(ticket, sizeof(*ticket), 0) != sizeof(*ticket))
		return -1;

	/* The guard, which is already loaded, kills any caller of another architecture. */
	struct sock_filter code[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		UNLESS_EQUAL(SYS_execve, 8),
		LOAD(TICKET_WORD(0)),
		UNLESS_EQUAL(ticket->word[0], 7),
		LOAD(TICKET_WORD(1)),
		UNLESS_EQUAL(ticket->word[1], 5),
		LOAD(TICKET_WORD(2)),
		UNLESS_EQUAL(ticket->word[2], 3),
		LOAD(TICKET_WORD(3)),
		UNLESS_EQUAL(ticket->word[3], 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
	};
	return load_filter(&(struct sock_fprog){ COUNT(code), code });
}

void single_exec(const struct exec_ticket *ticket, const char *program, char *const argv[],
		 char *const environment[])
{
	uint64_t halves[2];

	memcpy(halves, ticket, sizeof(halves));
	syscall(SYS_execve, program, argv, environment, halves[0], halves[1]);
}
