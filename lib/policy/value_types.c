#include "lib/policy/value_types.h"

#include <ctype.h>
#include <linux/capability.h>
#include <strings.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/escape.h"
#include "lib/base/layout.h"
#include "lib/base/letters.h"
#include "lib/base/path.h"
#include "lib/base/path_parse.h"
#include "lib/base/pattern.h"
#include "lib/base/quantity_parse.h"
#include "lib/base/syscall_names.h"
#include "lib/base/text.h"
#include "lib/policy/gpus.h"
#include "lib/policy/guarded.h"
#include "lib/policy/ini.h"
#include "lib/policy/net_rule_parse.h"

struct host_size host_size;

static int check_measured(const char *text, struct error *err)
{
	return strchr(text, '%') && !host_size.memory ? fail(err, "the host's size is not known")
						      : 0;
}

static int parse_memory(const char *text, uint64_t *bytes, struct error *err)
{
	return check_measured(text, err) < 0 ? -1
					     : parse_size_of(text, host_size.memory, bytes, err);
}

/* A count, or a share of the tasks that the host can have. */
static int parse_tasks(const char *text, uint64_t *count, struct error *err)
{
	uint64_t percent;

	if (!strchr(text, '%'))
		return parse_count(text, count, err);
	if (check_measured(text, err) < 0)
		return -1;
	if (parse_percent(text, &percent, err) < 0 || percent > 100)
		return fail(err,
			    "\"%.60s\" is not a share of the host's tasks; write one like 25%%",
			    text);
	*count = host_size.tasks * percent / 100;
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
	if (path_is_kernels(value->text) && !pattern_is_plain(value->text))
		return fail(err,
			    "in /proc, /sys and /dev a wildcard hides nothing; name each path");
	return pattern_fits(value->text)
		       ? 0
		       : fail(err, "the path has more than %d names; hide a parent",
			      PATTERN_NAMES_MAX);
}

static int parse_device(const char *text, struct value *value, struct error *err)
{
	if (gpu_maker(text)) {
		value->text = xstrdup(gpu_maker(text)->name);
		return 0;
	}
	if (text[0] == '/' && parse_pattern(text, "$\\\"", value, err) < 0)
		return -1;
	if (text[0] != '/' || !text_after(value->text, "/dev/"))
		return fail(err,
			    "\"%.60s\" is not a device; write " GPU_MAKERS
			    ", or one like /dev/ttyUSB*",
			    text);
	return 0;
}

int base_check_name(const char *name, struct error *err)
{
	if (isalnum((unsigned char)name[0]) && strlen(name) < 64 &&
	    !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789._-")])
		return 0;
	return fail(err,
		    "\"%.60s\" is not a base's name, which has up to 63 small letters, digits, "
		    "dots and dashes",
		    name);
}

static int parse_base(const char *text, struct value *value, struct error *err)
{
	if (!strpbrk(text, "/~\"")) {
		value->text = base_check_name(text, err) < 0
				      ? NULL
				      : xformat(BASES_DIR "/%s" BASE_ROOT, text);
		return value->text ? 0 : -1;
	}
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

static int parse_sentence(const char *text, struct value *value, struct error *err)
{
	if (!text[0] || strlen(text) > SENTENCE_MAX || !text_is_printable(text))
		return fail(err, "write one line of at most %d bytes", SENTENCE_MAX);
	value->text = xstrdup(text);
	return 0;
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

static int parse_read(const char *text, struct value *value, struct error *err)
{
	return parse_path(text, value, err) < 0 ? -1 : share_check_name(value->text, false, err);
}

static int parse_write(const char *text, struct value *value, struct error *err)
{
	return parse_path(text, value, err) < 0 ? -1 : share_check_name(value->text, true, err);
}

static int parse_call(const char *text, struct value *value, struct error *err)
{
	value->text = text_lower(text);
	return syscall_check_name(value->text, err);
}

static int parse_allowed_call(const char *text, struct value *value, struct error *err)
{
	if (parse_call(text, value, err) < 0)
		return -1;
	if (syscall_is_forbidden(value->text))
		return fail(err, "no setting can allow %s; take it out", value->text);
	return 0;
}

/* Stores a rule in its normal form, or "@preset". */
static int parse_net_rule(const char *text, enum net_effect effect, struct value *value,
			  struct error *err)
{
	struct net_rule rule;

	if (text[0] == '@' && effect != EFFECT_OPEN_PRIVATE) {
		if (strchr(text, '.') || !net_name_normalise(text + 1, strlen(text + 1), rule.name))
			return fail(err,
				    "\"%.60s\" is not a preset; write one like @pypi, "
				    "without a port",
				    text);
		value->text = xformat("@%s", rule.name);
		return 0;
	}
	if (net_rule_parse(text, effect, &rule, err) < 0)
		return -1;
	value->text = net_rule_format(&rule);
	return 0;
}

static int parse_allow(const char *text, struct value *value, struct error *err)
{
	return parse_net_rule(text, EFFECT_ALLOW, value, err);
}

static int parse_deny(const char *text, struct value *value, struct error *err)
{
	return parse_net_rule(text, EFFECT_DENY, value, err);
}

static int parse_private(const char *text, struct value *value, struct error *err)
{
	return parse_net_rule(text, EFFECT_OPEN_PRIVATE, value, err);
}

/* Stores "none", "HOST:PORT", or "HOST:PORT FILE". */
static int parse_proxy(const char *text, struct value *value, struct error *err)
{
	AUTO_STRINGS struct strings words = { 0 };
	struct value file = { 0 };
	struct net_rule proxy;

	if (strcasecmp(text, "none") == 0) {
		value->text = xstrdup("none");
		return 0;
	}
	if (ini_split(text, &words, err) < 0)
		return -1;
	/* The text is not repeated, since it may hold a password. */
	if (words.count < 1 || words.count > 2 || strchr(words.item[0], '@'))
		return fail(err, "write HOST:PORT, and then a file that holds USER:PASSWORD if the "
				 "proxy wants them");

	char *host = words.item[0] + (strncasecmp(words.item[0], "http://", 7) == 0 ? 7 : 0);
	if (host[0] && host[strlen(host) - 1] == '/')
		host[strlen(host) - 1] = '\0';
	if (strstr(host, "://"))
		return fail(err, "only a plain HTTP proxy will do; write HOST:PORT");
	if (net_target_parse(host, &proxy, err) < 0 ||
	    (words.count == 2 && parse_path(words.item[1], &file, err) < 0))
		return -1;
	value->text = net_rule_format(&proxy);
	if (file.text)
		xappend(&value->text, " %s", file.text);
	free(file.text);
	return 0;
}

static int parse_argument(const char *text, struct value *value, struct error *err)
{
	if (strpbrk(text, "|(){}^$") && !strpbrk(text, "[\\"))
		return fail(err,
			    "\"%.60s\" is not a shell pattern; use *, ? and [0-9], and list "
			    "each choice by itself",
			    text);
	value->text = xstrdup(text);
	return 0;
}

int parse_tool_name(const char *text, struct value *value, struct error *err)
{
	value->text = text_lower(text);
	if (strlen(text) >= ACCOUNT_NAME_MAX || text[0] == '-' ||
	    text_equal(value->text, "agentjail") ||
	    value->text[strspn(value->text, "abcdefghijklmnopqrstuvwxyz0123456789._-")])
		return fail(err, "\"%.60s\" cannot be a tool's name; use letters, digits and . _ -",
			    text);
	return 0;
}

const struct value_type size_type = { .parse = parse_size, .format = format_size };
const struct value_type memory_type = { .parse = parse_memory, .format = format_size };
const struct value_type rate_type = { .parse = parse_rate, .format = format_rate };
const struct value_type cpu_type = { .parse = parse_percent, .format = format_percent };
const struct value_type count_type = { .parse = parse_count, .format = format_count };
const struct value_type tasks_type = { .parse = parse_tasks, .format = format_count };
const struct value_type time_type = { .parse = parse_duration, .format = format_duration };
const struct value_type profile_type = { .parse_word = parse_profile };
const struct value_type path_type = { .parse_word = parse_path };
const struct value_type hidden_type = { .parse_word = parse_hidden };
const struct value_type read_type = { .parse_word = parse_read };
const struct value_type write_type = { .parse_word = parse_write };
const struct value_type call_type = { .parse_word = parse_call };
const struct value_type allowed_call_type = { .parse_word = parse_allowed_call };
const struct value_type base_type = { .parse_word = parse_base };
const struct value_type device_type = { .parse_word = parse_device };
const struct value_type capability_type = { .parse_word = parse_capability };
const struct value_type allow_type = { .parse_word = parse_allow };
const struct value_type deny_type = { .parse_word = parse_deny };
const struct value_type private_type = { .parse_word = parse_private };
const struct value_type proxy_type = { .parse_word = parse_proxy, .has_words = true };
const struct value_type sentence_type = { .parse_word = parse_sentence, .has_words = true };
const struct value_type program_type = { .parse_word = parse_program };
const struct value_type tool_type = { .parse_word = parse_tool_name };
const struct value_type argument_type = { .parse_word = parse_argument };
const struct value_type state_type = { .parse_word = parse_state };
const struct value_type switch_type = { .parse_word = parse_switch };
