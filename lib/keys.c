#include "lib/keys.h"

#include <ctype.h>
#include <linux/capability.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "lib/alert.h"
#include "lib/cleanup.h"
#include "lib/file.h"
#include "lib/grant.h"
#include "lib/guess.h"
#include "lib/net_policy.h"
#include "lib/path.h"
#include "lib/pattern.h"
#include "lib/quantity.h"
#include "lib/share.h"
#include "lib/syscalls.h"
#include "lib/text.h"
#include "lib/tool.h"
#include "lib/variables.h"

/* The built-in values are parsed first, so no text of an agent's leads to asking the kernel. */
static int parse_memory(const char *text, uint64_t *bytes, struct error *err)
{
	static struct sysinfo host;

	if (!host.totalram && sysinfo(&host) < 0)
		return fail_errno(err, "ask for the size of the host's memory");
	return parse_size_of(text, (uint64_t)host.totalram * host.mem_unit, bytes, err);
}

/* A count, or a share of the tasks that the host can have. It is read as early as the RAM is. */
static int parse_tasks(const char *text, uint64_t *count, struct error *err)
{
	static uint64_t pids, threads;
	uint64_t percent;

	if (!strchr(text, '%'))
		return parse_count(text, count, err);
	if (!threads && (file_number(AT_FDCWD, "/proc/sys/kernel/pid_max", NULL, &pids) < 0 ||
			 file_number(AT_FDCWD, "/proc/sys/kernel/threads-max", NULL, &threads) < 0))
		return fail_errno(err, "read the host's pid_max and threads-max");
	if (parse_percent(text, &percent, err) < 0 || percent > 100)
		return fail(err,
			    "\"%.60s\" is not a share of the host's tasks; write one like 25%%",
			    text);
	*count = MIN(pids, threads) * percent / 100;
	return 0;
}

static int parse_profile(const char *text, struct value *value, struct error *err)
{
	if (strchr(text, ','))
		return fail(err, "only one profile can be named; chain them with inherit");
	value->text = text_lower(text);
	return 0;
}

static int parse_pattern(const char *text, const char *refused, struct value *value,
			 struct error *err)
{
	AUTO_FREE char *path = path_normalise(text, err);

	if (!path)
		return -1;
	/* Taken literally, these would hide nothing while seeming to. */
	if (strpbrk(text, refused))
		return fail(err, "\"%.60s\" has one of %s; write each path out in full", text,
			    refused);
	if (!path[1])
		return fail(err, "/ is the whole host; name a directory in it");
	value->text = xstrdup(path);
	return 0;
}

int parse_path(const char *text, struct value *value, struct error *err)
{
	return parse_pattern(text, "*?$\\\"", value, err);
}

static int parse_hidden(const char *text, struct value *value, struct error *err)
{
	if (parse_pattern(text, "$\\\"", value, err) < 0)
		return -1;
	if (strchr(text, '{') && strchr(text, ','))
		return fail(err, "\"%.60s\" has a list in braces; name each by itself", text);
	return pattern_fits(value->text)
		       ? 0
		       : fail(err, "the path has more than %d names; hide a parent",
			      PATTERN_NAMES_MAX);
}

static int parse_device(const char *text, struct value *value, struct error *err)
{
	if (parse_pattern(text, "$\\\"", value, err) < 0)
		return -1;
	if (!text_after(value->text, "/dev/"))
		return fail(err, "\"%.60s\" is not a device; write one like /dev/nvidia*", text);
	return 0;
}

static int parse_base(const char *text, struct value *value, struct error *err)
{
	if (text_equal(text, "/")) {
		value->text = xstrdup(text);
		return 0;
	}
	return parse_path(text, value, err) < 0 ? -1 : share_check_name(value->text, false, err);
}

/* Stores a path relative to the workspace, or "." for all of it. */
static int parse_state(const char *text, struct value *value, struct error *err)
{
	AUTO_FREE char *whole =
		xformat("/./%s", text + (text_after(text, "~/") || text_equal(text, "~")));

	if (text[0] == '/' || strpbrk(whole, "*?$\\\""))
		return fail(err,
			    "\"%.60s\" is not a path within the workspace; write one like memory/ "
			    "or AGENTS.md, without wildcards",
			    text);

	AUTO_FREE char *path = path_normalise(whole, err);
	if (!path)
		return -1;
	value->text = xstrdup(path[1] ? path + 1 : ".");
	return 0;
}

static int parse_program(const char *text, struct value *value, struct error *err)
{
	if (strcasecmp(text, "none") != 0)
		return parse_path(text, value, err);
	value->text = xstrdup("none");
	return 0;
}

/* Each has power over the jail's own files, ids, processes and ports, and nothing else. */
static int parse_capability(const char *text, struct value *value, struct error *err)
{
	static const char *const safe[] = {
		[CAP_CHOWN] = "chown",	 [CAP_DAC_OVERRIDE] = "dac_override",
		[CAP_FOWNER] = "fowner", [CAP_FSETID] = "fsetid",
		[CAP_KILL] = "kill",	 [CAP_SETGID] = "setgid",
		[CAP_SETUID] = "setuid", [CAP_NET_BIND_SERVICE] = "net_bind_service",
	};
	const char *name = strncasecmp(text, "cap_", 4) == 0 ? text + 4 : text;
	AUTO_FREE char *all = NULL;

	for (size_t i = 0; i < COUNT(safe); i++) {
		if (!safe[i])
			continue;
		if (strcasecmp(name, safe[i]) == 0) {
			value->number = i;
			value->text = xstrdup(safe[i]);
			return 0;
		}
		xappend(&all, " %s", safe[i]);
	}
	return fail(err, "\"%.60s\" cannot be granted; choose from:%s", text, all);
}

static int parse_switch(const char *text, struct value *value, struct error *err)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < COUNT(words); i++) {
		if (strcasecmp(text, words[i]) == 0) {
			value->number = i % 2;
			value->text = xstrdup(words[i % 2]);
			return 0;
		}
	}
	return fail(err, "\"%.60s\" is not known; write yes or no", text);
}

static int parse_share(const char *text, struct value *value, struct error *err)
{
	if (parse_path(text, value, err) < 0)
		return -1;
	return share_check_name(value->text, value->key == &keys[KEY_WRITE], err);
}

static int parse_syscall(const char *text, struct value *value, struct error *err)
{
	value->text = text_lower(text);
	if (syscall_check_name(value->text, err) < 0)
		return -1;
	if (value->key == &keys[KEY_ALLOW_SYSCALLS] && syscall_is_forbidden(value->text))
		return fail(err, "no setting can allow %s; take it out", value->text);
	return 0;
}

#define CHOICES(...)                                                                               \
	{                                                                                          \
		.choices = (const char *const[])                                                   \
		{                                                                                  \
			__VA_ARGS__, NULL                                                          \
		}                                                                                  \
	}

static const struct value_type size_type = { .parse = parse_size, .format = format_size };
static const struct value_type memory_type = { .parse = parse_memory, .format = format_size };
static const struct value_type rate_type = { .parse = parse_rate, .format = format_rate };
static const struct value_type cpu_type = { .parse = parse_percent, .format = format_percent };
static const struct value_type count_type = { .parse = parse_count, .format = format_count };
static const struct value_type tasks_type = { .parse = parse_tasks, .format = format_count };
static const struct value_type time_type = { .parse = parse_duration, .format = format_duration };
static const struct value_type profile_type = { .parse_word = parse_profile };
static const struct value_type path_type = { .parse_word = parse_path };
static const struct value_type hidden_type = { .parse_word = parse_hidden };
static const struct value_type share_type = { .parse_word = parse_share };
static const struct value_type syscall_type = { .parse_word = parse_syscall };
static const struct value_type base_type = { .parse_word = parse_base };
static const struct value_type device_type = { .parse_word = parse_device };
static const struct value_type capability_type = { .parse_word = parse_capability };
static const struct value_type env_type = { .parse_word = parse_env };
static const struct value_type pass_env_type = { .parse_word = parse_pass_env };
static const struct value_type secret_type = { .parse_word = parse_secret };
static const struct value_type net_type = { .parse_word = parse_net_rule };
static const struct value_type proxy_type = { .parse_word = parse_proxy };
static const struct value_type program_type = { .parse_word = parse_program };
static const struct value_type ceiling_type = { .parse_word = parse_ceiling };
static const struct value_type tool_type = { .parse_word = parse_tool_name };
static const struct value_type argument_type = { .parse_word = parse_argument };
static const struct value_type alert_type = { .parse_word = parse_alert };
static const struct value_type state_type = { .parse_word = parse_state };
static const struct value_type switch_type = { .parse_word = parse_switch };
static const struct value_type scope_type = CHOICES("connection", "key", "account");
static const struct value_type user_type = CHOICES("self", "root");
static const struct value_type workspace_type = CHOICES("persistent", "ephemeral");
static const struct value_type list_type = CHOICES("dev", "debug", "strict", "single");
static const struct value_type mode_type = CHOICES("enforce", "learn");
static const struct value_type finding_type =
	CHOICES("tool-scope", "tool-writable", "share-secret", "exfiltration", "share-git");
static const struct value_type layer_type = CHOICES("limits", "landlock", "mac", "bpf");

/* Below these, sshd's child, jailsh, the init and a shell do not fit. */
#define LEAST_MEMORY (16 * MIB)
#define LEAST_TASKS 8

const struct key keys[KEY_COUNT] = {
	[KEY_PROFILE] = { "profile", &profile_type, "dev", .place = NOT_PROFILE },
	[KEY_INHERIT] = { "inherit", &profile_type, .place = ONLY_PROFILE },
	[KEY_MEMORY] = { "memory", &memory_type, "25%", .least = LEAST_MEMORY },
	[KEY_SWAP] = { "swap", &memory_type, "0", .least = 0 },
	[KEY_CPU] = { "cpu", &cpu_type, "unlimited", .least = 1 },
	[KEY_TASKS] = { "tasks", &count_type, "2048", .least = LEAST_TASKS },
	[KEY_IO] = { "io", &rate_type, "unlimited", .least = 64 * KIB },
	[KEY_SCRATCH] = { "scratch", &memory_type, "1G", .least = 4 * MIB, .bounded = true },
	[KEY_OPEN_FILES] = { "open_files", &count_type, "unlimited", .least = 16 },
	[KEY_MAX_TIME] = { "max_time", &time_type, "unlimited", .least = 1 },
	[KEY_IDLE_TIMEOUT] = { "idle_timeout", &time_type, "unlimited", .least = 1,
			       .tools = NOT_FOR_TOOLS },
	[KEY_ACCOUNT_MEMORY] = { "account_memory", &memory_type, "50%", .least = LEAST_MEMORY,
				 .tools = FROM_CALLER },
	[KEY_ACCOUNT_CPU] = { "account_cpu", &cpu_type, "unlimited", .least = 1,
			      .tools = FROM_CALLER },
	[KEY_ACCOUNT_TASKS] = { "account_tasks", &tasks_type, "25%", .least = LEAST_TASKS,
				.tools = FROM_CALLER },
	[KEY_MAX_JAILS] = { "max_jails", &count_type, "64", .least = 1, .tools = FROM_CALLER },
	[KEY_DISK] = { "disk", &size_type, "10G", .least = MIB, .tools = FROM_CALLER },
	[KEY_TOTAL_MEMORY] = { "total_memory", &memory_type, "75%", .least = LEAST_MEMORY,
			       .place = ONLY_DEFAULTS, .tools = FROM_CALLER, .private = true },
	[KEY_TOTAL_TASKS] = { "total_tasks", &tasks_type, "50%", .least = LEAST_TASKS,
			      .place = ONLY_DEFAULTS, .tools = FROM_CALLER, .private = true },
	[KEY_SCOPE] = { "scope", &scope_type, .built_in = "connection", .tools = NOT_FOR_TOOLS },
	[KEY_LINGER] = { "linger", &time_type, "0s", .least = 0, .tools = NOT_FOR_TOOLS },
	[KEY_BASE] = { "base", &base_type, .built_in = "/", .private = true },
	[KEY_READ] = { "read", &share_type, .list = true, .spaced = true },
	[KEY_WRITE] = { "write", &share_type, .list = true, .spaced = true },
	[KEY_HIDE] = { "hide", &hidden_type, .list = true, .spaced = true, .private = true },
	[KEY_DEVICE] = { "device", &device_type, .list = true, .spaced = true },
	[KEY_WORKSPACE] = { "workspace", &workspace_type, .built_in = "persistent",
			    .tools = NOT_FOR_TOOLS },
	[KEY_USER] = { "user", &user_type, .built_in = "self" },
	[KEY_CAPABILITIES] = { "capabilities", &capability_type, .list = true },
	[KEY_SHELL] = { "shell", &program_type, .built_in = "/bin/bash", .tools = NOT_FOR_TOOLS },
	[KEY_ENV] = { "env", &env_type, .list = true, .by_line = true, .variables = true },
	[KEY_PASS_ENV] = { "pass_env", &pass_env_type, .list = true, .tools = NOT_FOR_TOOLS },
	[KEY_SECRET] = { "secret", &secret_type, .list = true, .by_line = true, .variables = true },
	[KEY_FORWARD_AGENT] = { "forward_agent", &switch_type, .built_in = "no",
				.tools = NOT_FOR_TOOLS },
	[KEY_SYSCALLS] = { "syscalls", &list_type, .built_in = "dev" },
	[KEY_ALLOW_SYSCALLS] = { "allow_syscalls", &syscall_type, .list = true },
	[KEY_DENY_SYSCALLS] = { "deny_syscalls", &syscall_type, .list = true },
	[KEY_OPTIONAL] = { "optional", &layer_type, .list = true, .tools = FROM_CALLER },
	[KEY_ALLOW] = { "allow", &net_type, .list = true },
	[KEY_DENY] = { "deny", &net_type, .list = true },
	[KEY_ALLOW_PRIVATE] = { "allow_private", &net_type, .list = true },
	[KEY_UPSTREAM_PROXY] = { "upstream_proxy", &proxy_type, .built_in = "none",
				 .tools = FROM_CALLER, .private = true },
	[KEY_BANDWIDTH] = { "bandwidth", &rate_type, "unlimited", .least = KIB },
	[KEY_MAX_CONNECTIONS] = { "max_connections", &count_type, "8192", .least = 1 },
	[KEY_MAY_REQUEST] = { "may_request", &ceiling_type, .list = true, .by_line = true,
			      .tools = NOT_FOR_TOOLS },
	[KEY_MAX_GRANT_TIME] = { "max_grant_time", &time_type, "1h", .least = 1, .bounded = true,
				 .tools = NOT_FOR_TOOLS },
	[KEY_TOOLS] = { "tools", &tool_type, .list = true, .tools = NOT_FOR_TOOLS },
	[KEY_MODE] = { "mode", &mode_type, "enforce", .tools = NOT_FOR_TOOLS },
	[KEY_NOTIFY] = { "notify", &program_type, "none", .tools = FROM_CALLER, .private = true },
	[KEY_WAIVE] = { "waive", &finding_type, .list = true, .private = true },
	[KEY_EXEC] = { "exec", &path_type, .place = ONLY_TOOL },
	[KEY_ARGS] = { "args", &argument_type, .list = true, .spaced = true, .place = ONLY_TOOL },
	[KEY_CONFIRM] = { "confirm", &switch_type, "no", .place = ONLY_TOOL },
	[KEY_MAX_OUTPUT] = { "max_output", &size_type, "unlimited", .least = 1,
			     .tools = NOT_FOR_TOOLS },
	[KEY_RECORD] = { "record", &switch_type, "no", .tools = NOT_FOR_TOOLS },
	[KEY_WATCH] = { "watch", &switch_type, "no", .tools = FROM_CALLER },
	[KEY_ALERT] = { "alert", &alert_type,
			"denial 100 in 1m log\nlimit 20 in 10m log\nsensitive 10 in 1m "
			"log\nprivilege 10 in 1m log\nblocked 1 in 1m log\nsuppressed 1 in 10m log",
			.list = true, .by_line = true, .tools = FROM_CALLER, .private = true },
	[KEY_STATE] = { "state", &state_type, .list = true, .spaced = true,
			.tools = NOT_FOR_TOOLS },
};

const struct key *key_find(const char *name, struct error *err)
{
	struct guess guess = { .word = name };

	for (size_t i = 0; i < KEY_COUNT; i++) {
		if (strcasecmp(name, keys[i].name) == 0)
			return &keys[i];
		guess_offer(&guess, keys[i].name);
	}
	fail(err, "\"%.60s\" is not a key in this version%s", name,
	     guess.hint[0] ? guess.hint : "; \"agentjail check --help\" lists them");
	return NULL;
}

int key_check_place(const struct key *key, enum section_kind kind, struct error *err)
{
	if (key->place == ONLY_DEFAULTS && kind != SECTION_DEFAULTS)
		return fail(err, "%s holds for all agents together; move it to [defaults]",
			    key->name);
	if (key->place == ONLY_PROFILE && kind != SECTION_PROFILE)
		return fail(err, "%s belongs in a [profile NAME]; did you mean profile?",
			    key->name);
	if (key->place == ONLY_TOOL && kind != SECTION_TOOL)
		return fail(err, "%s belongs in a [tool NAME]", key->name);
	if (key->tools != FOR_TOOLS && kind == SECTION_TOOL)
		return fail(err,
			    key->tools == FROM_CALLER ? "a tool has its caller's %s; take it out"
						      : "%s does not apply to a tool; take it out",
			    key->name);
	if (key->place == NOT_PROFILE && kind == SECTION_PROFILE)
		return fail(err, "a profile cannot choose a profile; did you mean inherit?");
	return 0;
}

static int parse_quantity(const struct key *key, const char *text, uint64_t *number,
			  struct error *err)
{
	if (strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinity") == 0 ||
	    strcasecmp(text, "max") == 0) {
		*number = UNLIMITED;
		return key->bounded ? fail(err, "it cannot be unlimited; write an amount") : 0;
	}
	if (key->type->parse(text, number, err) < 0)
		return -1;
	if (*number < key->least) {
		AUTO_FREE char *least = key->type->format(key->least);

		return fail(err, "%.60s is too little; write at least %s%s", text, least,
			    key->bounded ? "" : ", or unlimited");
	}
	return 0;
}

static int parse_keyword(const char *const *choices, const char *text, struct value *value,
			 struct error *err)
{
	AUTO_FREE char *all = NULL;

	for (size_t i = 0; choices[i]; i++) {
		if (strcasecmp(text, choices[i]) == 0) {
			value->number = i;
			value->text = xstrdup(choices[i]);
			return 0;
		}
		xappend(&all, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
	}
	return fail(err, "\"%.60s\" is not known; write %s", text, all);
}

int key_parse(const struct key *key, const char *text, struct value *value, struct error *err)
{
	value->key = key;
	if (!text[0])
		return fail(err, "the value is empty; write one, or take the line out");
	if (key->type->parse)
		return parse_quantity(key, text, &value->number, err);
	if (key->type->choices)
		return parse_keyword(key->type->choices, text, value, err);
	return key->type->parse_word(text, value, err);
}

char *value_format(const struct value *value)
{
	if (value->key->type->format)
		return value->key->type->format(value->number);

	const bool one_word = !value->key->by_line && value->key->type != &proxy_type;
	return xformat(one_word && strpbrk(value->text, " \t,") ? "\"%s\"" : "%s", value->text);
}
