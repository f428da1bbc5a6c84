#include "lib/policy/keys.h"

#include <strings.h>

#include "lib/base/guess.h"
#include "lib/policy/alert.h"
#include "lib/policy/credential_values.h"
#include "lib/policy/grant_parse.h"
#include "lib/policy/owner_values.h"
#include "lib/policy/value_types.h"
#include "lib/policy/variables.h"

#define CHOICES(...)                                                                               \
	{                                                                                          \
		.choices = (const char *const[])                                                   \
		{                                                                                  \
			__VA_ARGS__, NULL                                                          \
		}                                                                                  \
	}

static const struct value_type env_type = { .parse_word = parse_env };
static const struct value_type pass_env_type = { .parse_word = parse_pass_env };
static const struct value_type secret_type = { .parse_word = parse_secret };
static const struct value_type ceiling_type = { .parse_word = parse_ceiling };
static const struct value_type alert_type = { .parse_word = parse_alert };
static const struct value_type owner_type = { .parse_word = parse_owner };
static const struct value_type owners_type = { .parse_word = parse_owners_group };
static const struct value_type gift_type = { .parse_word = parse_may_give };
static const struct value_type scope_type = CHOICES("connection", "key", "account");
static const struct value_type user_type = CHOICES("self", "root", "sudo");
static const struct value_type workspace_type = CHOICES("persistent", "ephemeral");
static const struct value_type list_type = CHOICES("dev", "debug", "strict", "single");
static const struct value_type runtime_type = CHOICES("native", "gvisor");
static const struct value_type mode_type = CHOICES("enforce", "learn");
static const struct value_type finding_type =
	CHOICES("tool-scope", "tool-writable", "share-secret", "exfiltration", "share-git",
		"nesting", "nested-write");
static const struct value_type program_name_type = CHOICES("claude", "codex", "gemini");
static const struct value_type layer_type = CHOICES("limits", "landlock", "mac", "bpf");

const struct key keys[KEY_COUNT] = {
	[KEY_PROFILE] = { "profile", &profile_type, "dev", .place = NOT_PROFILE },
	[KEY_INHERIT] = { "inherit", &profile_type, .place = ONLY_PROFILE },
	[KEY_MEMORY] = { "memory", &memory_type, "25%", .least = LEAST_MEMORY },
	[KEY_SWAP] = { "swap", &memory_type, "0", .least = 0 },
	[KEY_CPU] = { "cpu", &cpu_type, "unlimited", .least = 1 },
	[KEY_TASKS] = { "tasks", &count_type, "2048", .least = LEAST_TASKS },
	[KEY_IO] = { "io", &rate_type, "unlimited", .least = LEAST_IO },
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
	[KEY_OWNER_MEMORY] = { "owner_memory", &memory_type, "50%", .least = LEAST_MEMORY,
			       .place = ONLY_DEFAULTS, .tools = FROM_CALLER, .private = true },
	[KEY_OWNER_TASKS] = { "owner_tasks", &tasks_type, "25%", .least = LEAST_TASKS,
			      .place = ONLY_DEFAULTS, .tools = FROM_CALLER, .private = true },
	[KEY_TOTAL_MEMORY] = { "total_memory", &memory_type, "75%", .least = LEAST_MEMORY,
			       .place = ONLY_DEFAULTS, .tools = FROM_CALLER, .private = true },
	[KEY_TOTAL_TASKS] = { "total_tasks", &tasks_type, "50%", .least = LEAST_TASKS,
			      .place = ONLY_DEFAULTS, .tools = FROM_CALLER, .private = true },
	[KEY_SCOPE] = { "scope", &scope_type, .built_in = "account", .tools = NOT_FOR_TOOLS,
			.fixed = true },
	[KEY_LINGER] = { "linger", &time_type, "24h", .least = 0, .tools = NOT_FOR_TOOLS },
	[KEY_BASE] = { "base", &base_type, .built_in = "/", .private = true, .fixed = true },
	[KEY_READ] = { "read", &read_type, .list = true, .spaced = true },
	[KEY_WRITE] = { "write", &write_type, .list = true, .spaced = true },
	[KEY_HIDE] = { "hide", &hidden_type, .list = true, .spaced = true, .private = true },
	[KEY_DEVICE] = { "device", &device_type, .list = true, .spaced = true, .fixed = true },
	[KEY_WORKSPACE] = { "workspace", &workspace_type, .built_in = "persistent",
			    .tools = NOT_FOR_TOOLS, .fixed = true },
	[KEY_USER] = { "user", &user_type, .built_in = "self", .fixed = true },
	[KEY_CAPABILITIES] = { "capabilities", &capability_type, .list = true, .fixed = true },
	[KEY_NESTING] = { "nesting", &switch_type, "no", .fixed = true },
	[KEY_RUNTIME] = { "runtime", &runtime_type, "native", .tools = NOT_FOR_TOOLS,
			  .fixed = true },
	[KEY_SETTINGS_FOR] = { "settings_for", &program_name_type, .list = true,
			       .tools = NOT_FOR_TOOLS, .fixed = true },
	[KEY_SHELL] = { "shell", &program_type, .built_in = "/bin/bash", .tools = NOT_FOR_TOOLS,
			.fixed = true },
	[KEY_ENV] = { "env", &env_type, .list = true, .by_line = true, .variables = true },
	[KEY_PASS_ENV] = { "pass_env", &pass_env_type, .list = true, .tools = NOT_FOR_TOOLS },
	[KEY_SECRET] = { "secret", &secret_type, .list = true, .by_line = true, .variables = true },
	[KEY_CREDENTIALS] = { "credentials", &credential_type, .list = true },
	[KEY_FORWARD_AGENT] = { "forward_agent", &switch_type, .built_in = "no",
				.tools = NOT_FOR_TOOLS, .fixed = true },
	[KEY_SYSCALLS] = { "syscalls", &list_type, .built_in = "dev", .fixed = true },
	[KEY_ALLOW_SYSCALLS] = { "allow_syscalls", &allowed_call_type, .list = true,
				 .fixed = true },
	[KEY_DENY_SYSCALLS] = { "deny_syscalls", &call_type, .list = true, .fixed = true },
	[KEY_OPTIONAL] = { "optional", &layer_type, .list = true, .tools = FROM_CALLER },
	[KEY_ALLOW] = { "allow", &allow_type, .list = true },
	[KEY_DENY] = { "deny", &deny_type, .list = true },
	[KEY_QUIET] = { "quiet", &deny_type, .list = true },
	[KEY_ALLOW_PRIVATE] = { "allow_private", &private_type, .list = true },
	[KEY_UPSTREAM_PROXY] = { "upstream_proxy", &proxy_type, .built_in = "none",
				 .tools = FROM_CALLER, .private = true },
	[KEY_NO_PROXY] = { "no_proxy", &deny_type, .list = true, .tools = FROM_CALLER,
			   .private = true },
	[KEY_BANDWIDTH] = { "bandwidth", &rate_type, "unlimited", .least = LEAST_BANDWIDTH },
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
	[KEY_DESCRIPTION] = { "description", &sentence_type, .place = ONLY_TOOL },
	[KEY_USAGE] = { "usage", &sentence_type, .place = ONLY_TOOL },
	[KEY_MAX_OUTPUT] = { "max_output", &size_type, "unlimited", .least = 1,
			     .tools = NOT_FOR_TOOLS },
	[KEY_RECORD] = { "record", &switch_type, "no", .tools = NOT_FOR_TOOLS },
	[KEY_WATCH] = { "watch", &switch_type, "no", .tools = FROM_CALLER, .fixed = true },
	[KEY_ALERT] = { "alert", &alert_type,
			"denial 100 in 1m log\nlimit 20 in 10m log\nsensitive 10 in 1m "
			"log\nprivilege 10 in 1m log\nblocked 1 in 1m log\nsuppressed 1 in 10m log",
			.list = true, .by_line = true, .tools = FROM_CALLER, .private = true },
	[KEY_STATE] = { "state", &state_type, .list = true, .spaced = true,
			.tools = NOT_FOR_TOOLS },
	[KEY_LOG_PROGRAMS] = { "log_programs", &switch_type, "yes", .tools = NOT_FOR_TOOLS,
			       .fixed = true },
	[KEY_OWNER] = { "owner", &owner_type, "none", .tools = FROM_CALLER, .private = true },
	[KEY_OWNERS_GROUP] = { "owners_group", &owners_type, "none", .place = ONLY_ACCOUNT,
			       .tools = FROM_CALLER, .private = true },
	[KEY_MAX_AGENTS] = { "max_agents", &count_type, "5", .least = 0, .place = ONLY_OWNERS },
	[KEY_MAY_GIVE] = { "may_give", &gift_type, .list = true, .spaced = true,
			   .place = ONLY_OWNERS },
	[KEY_SERVICE] = { "service", &service_type, .place = ONLY_CREDENTIAL },
	[KEY_HOST] = { "host", &credential_host_type, .list = true, .place = ONLY_CREDENTIAL },
	[KEY_HEADER] = { "header", &header_type, .place = ONLY_CREDENTIAL },
	[KEY_BASIC_USER] = { "basic_user", &basic_user_type, .place = ONLY_CREDENTIAL },
	[KEY_FILE] = { "file", &source_type, .place = ONLY_CREDENTIAL },
	[KEY_COMMAND] = { "command", &source_type, .place = ONLY_CREDENTIAL },
	[KEY_VARIABLE] = { "variable", &variable_type, .list = true, .place = ONLY_CREDENTIAL },
	[KEY_HTTP] = { "http", &http_rule_type, .list = true, .by_line = true,
		       .place = ONLY_CREDENTIAL },
	[KEY_PUSH] = { "push", &push_rule_type, .list = true, .by_line = true,
		       .place = ONLY_CREDENTIAL },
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
	if ((key->place == ONLY_CREDENTIAL) != (kind == SECTION_CREDENTIAL))
		return fail(err,
			    kind == SECTION_CREDENTIAL ? "%s does not apply to a credential; move "
							 "it to an account or a profile"
						       : "%s belongs in a [credential NAME]",
			    key->name);
	if (kind == SECTION_OWNERS && key->place != ONLY_OWNERS && key != &keys[KEY_PROFILE])
		return fail(err, "%s does not apply to owners; move it to %s", key->name,
			    key->place == ONLY_DEFAULTS ? "[defaults]" : "their profile");
	if (key->place == ONLY_OWNERS && kind != SECTION_OWNERS)
		return fail(err, "%s belongs in an [owners GROUP]", key->name);
	if (key->place == ONLY_ACCOUNT && kind != SECTION_ACCOUNT)
		return fail(err, "%s belongs in an [account NAME]", key->name);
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
