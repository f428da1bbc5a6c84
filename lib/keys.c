#include "lib/keys.h"

#include <ctype.h>
#include <limits.h>
#include <linux/capability.h>
#include <strings.h>

#include "lib/cleanup.h"
#include "lib/quantity.h"
#include "lib/share.h"
#include "lib/syscalls.h"
#include "lib/text.h"
#include "lib/variables.h"

char *profile_name(const char *text)
{
	char *name = xstrdup(text);

	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return name;
}

static int parse_memory(const char *text, uint64_t *bytes, struct error *err)
{
	const uint64_t ram = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

	return parse_size_of(text, ram, bytes, err);
}

static int parse_profile(const char *text, struct value *value, struct error *err)
{
	if (strchr(text, ','))
		return fail(err, "only one profile can be named; chain them with inherit");
	value->text = profile_name(text);
	return 0;
}

static int parse_pattern(const char *text, const char *refused, struct value *value,
			 struct error *err)
{
	AUTO_STRINGS struct strings parts = { 0 };

	if (text[0] != '/')
		return fail(err,
			    "\"%.60s\" is not an absolute path; start it with /, and put a path "
			    "with spaces or commas in straight quotes",
			    text);
	if (strlen(text) >= PATH_MAX)
		return fail(err, "the path is longer than %d bytes; name a parent", PATH_MAX - 1);
	/* Taken literally, these would hide nothing while seeming to. */
	if (strpbrk(text, refused))
		return fail(err, "\"%.60s\" has one of %s; write each path out in full", text,
			    refused);
	text_split(text, "/", &parts);
	for (size_t i = 0; i < parts.count; i++) {
		if (text_equal(parts.item[i], ".."))
			return fail(err, "\"%.60s\" has \"..\"; write the path without it", text);
		if (!text_equal(parts.item[i], "."))
			xappend(&value->text, "/%s", parts.item[i]);
	}
	if (!value->text)
		return fail(err, "/ is the whole host; name a directory in it");
	return 0;
}

int parse_path(const char *text, struct value *value, struct error *err)
{
	return parse_pattern(text, "*?$\\\"", value, err);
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
	value->text = profile_name(text);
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
static const struct value_type time_type = { .parse = parse_duration, .format = format_duration };
static const struct value_type profile_type = { .parse_word = parse_profile };
static const struct value_type path_type = { .parse_word = parse_path };
static const struct value_type share_type = { .parse_word = parse_share };
static const struct value_type syscall_type = { .parse_word = parse_syscall };
static const struct value_type base_type = { .parse_word = parse_base };
static const struct value_type device_type = { .parse_word = parse_device };
static const struct value_type capability_type = { .parse_word = parse_capability };
static const struct value_type env_type = { .parse_word = parse_env };
static const struct value_type pass_env_type = { .parse_word = parse_pass_env };
static const struct value_type secret_type = { .parse_word = parse_secret };
static const struct value_type switch_type = { .parse_word = parse_switch };
static const struct value_type scope_type = CHOICES("connection", "key", "account");
static const struct value_type user_type = CHOICES("self", "root");
static const struct value_type workspace_type = CHOICES("persistent", "ephemeral");
static const struct value_type list_type = CHOICES("dev", "debug", "strict", "single");
static const struct value_type layer_type = CHOICES("limits", "landlock", "mac");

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
	[KEY_IDLE_TIMEOUT] = { "idle_timeout", &time_type, "unlimited", .least = 1 },
	[KEY_ACCOUNT_MEMORY] = { "account_memory", &memory_type, "unlimited",
				 .least = LEAST_MEMORY },
	[KEY_ACCOUNT_CPU] = { "account_cpu", &cpu_type, "unlimited", .least = 1 },
	[KEY_ACCOUNT_TASKS] = { "account_tasks", &count_type, "unlimited", .least = LEAST_TASKS },
	[KEY_MAX_JAILS] = { "max_jails", &count_type, "64", .least = 1 },
	[KEY_DISK] = { "disk", &size_type, "10G", .least = MIB },
	[KEY_TOTAL_MEMORY] = { "total_memory", &memory_type, "75%", .least = LEAST_MEMORY,
			       .place = ONLY_DEFAULTS },
	[KEY_TOTAL_TASKS] = { "total_tasks", &count_type, "unlimited", .least = LEAST_TASKS,
			      .place = ONLY_DEFAULTS },
	[KEY_SCOPE] = { "scope", &scope_type, .built_in = "connection" },
	[KEY_LINGER] = { "linger", &time_type, "0s", .least = 0 },
	[KEY_BASE] = { "base", &base_type, .built_in = "/" },
	[KEY_READ] = { "read", &share_type, .list = true },
	[KEY_WRITE] = { "write", &share_type, .list = true },
	[KEY_HIDE] = { "hide", &path_type, .list = true },
	[KEY_DEVICE] = { "device", &device_type, .list = true },
	[KEY_WORKSPACE] = { "workspace", &workspace_type, .built_in = "persistent" },
	[KEY_USER] = { "user", &user_type, .built_in = "self" },
	[KEY_CAPABILITIES] = { "capabilities", &capability_type, .list = true },
	[KEY_SHELL] = { "shell", &path_type, .built_in = "/bin/bash" },
	[KEY_ENV] = { "env", &env_type, .list = true, .variables = true },
	[KEY_PASS_ENV] = { "pass_env", &pass_env_type, .list = true },
	[KEY_SECRET] = { "secret", &secret_type, .list = true, .variables = true },
	[KEY_FORWARD_AGENT] = { "forward_agent", &switch_type, .built_in = "no" },
	[KEY_SYSCALLS] = { "syscalls", &list_type, .built_in = "dev" },
	[KEY_ALLOW_SYSCALLS] = { "allow_syscalls", &syscall_type, .list = true },
	[KEY_DENY_SYSCALLS] = { "deny_syscalls", &syscall_type, .list = true },
	[KEY_OPTIONAL] = { "optional", &layer_type, .list = true },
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
		return key->bounded ? fail(err, "it cannot be unlimited; write a size") : 0;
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
	return xformat(!value->key->variables && strpbrk(value->text, " \t,") ? "\"%s\"" : "%s",
		       value->text);
}
