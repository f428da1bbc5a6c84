#include <stdio.h>
#include <sys/statvfs.h>

#include "cli/inside/jail.h"
#include "lib/base/cleanup.h"
#include "lib/base/json_list.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/policy/services.h"
#include "lib/sys/file.h"
#include "lib/sys/json_output.h"

static const struct {
	const char *key;
	char *(*format)(uint64_t number);
	bool by_cgroup;
} shown[] = {
	{ "memory", format_size, true },
	{ "swap", format_size, true },
	{ "cpu", format_percent, true },
	{ "tasks", format_count, true },
	{ "io", format_rate, true },
	{ "scratch", format_size, false },
	{ "disk", format_size, false },
	{ "open_files", format_count, false },
	{ "bandwidth", format_rate, false },
	{ "max_output", format_size, false },
	{ "max_time", format_duration, false },
	{ "idle_timeout", format_duration, false },
};

static void add_counter(json_t *usage, const char *key, const char *file)
{
	uint64_t value;

	if (file_number(AT_FDCWD, file, NULL, &value) == 0)
		json_object_set_new(usage, key, json_quantity(value));
}

static void add_space(json_t *usage, const char *key, const char *path)
{
	struct statvfs space;

	if (statvfs(path, &space) == 0)
		json_object_set_new(
			usage, key,
			json_quantity((space.f_blocks - space.f_bfree) * space.f_frsize));
}

static json_t *measure(const json_t *status)
{
	json_t *usage = json_object();

	add_counter(usage, "memory", "/sys/fs/cgroup/memory.current");
	add_counter(usage, "tasks", "/sys/fs/cgroup/pids.current");
	add_space(usage, "scratch", "/");
	if (json_get_quantity(json_object_get(status, "policy"), "disk") != UNLIMITED)
		add_space(usage, "disk", json_get_text(status, "home"));
	return usage;
}

static void print_list(const char *title, const json_t *items, const char *remark)
{
	const json_t *item;
	size_t index;

	json_array_foreach(items, index, item)
		printf("%-14s%s%s\n", index ? "" : title, json_string_value(item), remark);
}

/* The shares that owners, modes and ACLs on the host keep from the account. */
static json_t *find_closed_shares(const json_t *policy)
{
	static const struct {
		const char *key;
		int right;
	} kinds[] = { { "read", R_OK }, { "write", W_OK } };
	json_t *closed = json_array(), *share;
	size_t index;

	for (size_t i = 0; i < COUNT(kinds); i++)
		json_array_foreach(json_object_get(policy, kinds[i].key), index, share)
			if (access(json_string_value(share), kinds[i].right) < 0)
				json_array_append(closed, share);
	return closed;
}

static void print_shares(const json_t *status, const char *key, const char *remark, bool closed)
{
	const json_t *share;
	size_t index;

	json_array_foreach(json_object_get(json_object_get(status, "policy"), key), index, share)
		if (json_array_has_text(json_object_get(status, "closed_shares"),
					json_string_value(share)) == closed)
			printf("%-14s%s%s\n", closed ? "no right to" : "", json_string_value(share),
			       remark);
}

static void print_limits(const json_t *status)
{
	const bool cgroups =
		json_is_true(json_object_get(json_object_get(status, "layers"), "limits"));

	for (size_t i = 0; i < COUNT(shown); i++) {
		const uint64_t limit =
			json_get_quantity(json_object_get(status, "policy"), shown[i].key);
		const uint64_t used =
			json_get_quantity(json_object_get(status, "usage"), shown[i].key);
		AUTO_FREE char *limit_text = shown[i].format(limit);
		AUTO_FREE char *used_text = shown[i].format(used);

		if (limit == UNLIMITED)
			continue;
		printf("%-14s%s", shown[i].key, limit_text);
		if (shown[i].by_cgroup && !cgroups)
			printf(" (not enforced on this host)");
		else if (used != UNLIMITED)
			printf(" (%s used)", used_text);
		putchar('\n');
	}
}

/* The items on one line. */
static void print_words(const char *title, const json_t *items)
{
	const json_t *item;
	size_t index;

	json_array_foreach(items, index, item)
		printf("%-*s%s%s", index ? 1 : 14, index ? "" : title, json_string_value(item),
		       index + 1 == json_array_size(items) ? "\n" : "");
}

static void print_lifetime(const json_t *policy)
{
	const char *scope = json_get_text(policy, "scope");
	const uint64_t linger = json_get_quantity(policy, "linger");
	AUTO_FREE char *delay = format_duration(linger);

	printf("%-14s", "this jail");
	if (text_equal(scope, "connection"))
		puts("ends when this connection closes");
	else if (linger == UNLIMITED)
		printf("is shared by all connections of this %s, and outlasts them\n", scope);
	else
		printf("is shared by all connections of this %s, and ends %s after the last\n",
		       scope, delay);
}

static void print_network(const json_t *policy)
{
	const json_t *allowed = json_object_get(policy, "allow");

	printf("%-14sthis jail's own loopback, and %s\n", "network",
	       json_array_size(allowed) ? "TCP to:" : "nothing else");
	print_list("", allowed, "");
	print_list("", json_array_size(allowed) ? json_object_get(policy, "deny") : NULL,
		   " is denied");
}

static void print_rules(const json_t *credential, const char *key, const char *otherwise)
{
	const json_t *rules = json_object_get(credential, key), *rule;
	size_t index;

	json_array_foreach(rules, index, rule)
		printf("%-16s%s %s\n", "", key, json_string_value(rule));
	if (!json_array_size(rules))
		printf("%-16s%s\n", "", otherwise);
}

static void print_credentials(const json_t *status)
{
	const json_t *each, *host;
	size_t i, j;

	json_array_foreach(json_object_get(status, "credential_details"), i, each) {
		const struct service *service = service_find(json_get_text(each, "service"));

		printf("%-14s%s is added for you, on the way to", i ? "" : "credentials",
		       json_get_text(each, "name"));
		json_array_foreach(json_object_get(each, "host"), j, host)
			printf(" %s", json_string_value(host));
		putchar('\n');
		print_rules(each, "http",
			    service && service->harmless ? "any request that cannot move a ref"
							 : "any request");
		print_rules(each, "push", "no git push");
	}
}

static void print_grants(const json_t *status)
{
	const json_t *policy = json_object_get(status, "policy"), *grant;
	size_t index;

	print_words("state", json_object_get(policy, "state"));
	if (json_get_text(status, "state_problem")[0])
		printf("%-14s%s\n", "", json_get_text(status, "state_problem"));
	print_words("tools", json_object_get(policy, "tools"));
	print_list("may request", json_object_get(policy, "may_request"), "");
	json_array_foreach(json_object_get(status, "grants"), index, grant) {
		AUTO_FREE char *left = format_duration(json_get_quantity(grant, "seconds"));

		printf("%-14s%s, for %s more\n", index ? "" : "granted",
		       json_get_text(grant, "grant"), left);
	}
	json_array_foreach(json_object_get(status, "waiting"), index, grant)
		printf("%-14s%s, as %s\n", index ? "" : "waits for",
		       json_get_text(grant, "request"), json_get_text(grant, "id"));
	if (text_equal(json_get_text(policy, "mode"), "learn"))
		printf("%-14slearn: public hosts and further system calls pass, and are noted\n",
		       "mode");
}

static void print_status(const json_t *status)
{
	const json_t *policy = json_object_get(status, "policy");
	const json_t *layers = json_object_get(status, "layers");
	const json_t *granted = json_object_get(policy, "capabilities");
	const bool kept = text_equal(json_get_text(policy, "workspace"), "persistent");
	const bool root = text_equal(json_get_text(policy, "user"), "root");
	const bool sudo = text_equal(json_get_text(policy, "user"), "sudo");
	const uint64_t abi = json_get_quantity(layers, "landlock_abi");

	printf("You are %s%s, in jail %s, under the profile %s.\n\n",
	       json_get_text(status, "account"),
	       root   ? " (root in here only)"
	       : sudo ? " (sudo makes you root in here only)"
		      : "",
	       json_get_text(status, "jail"), json_get_text(status, "profile"));
	print_lifetime(policy);
	printf("%-14s%s (%s)\n", "may write", json_get_text(status, "home"),
	       kept ? "kept between logins" : "gone when the jail ends");
	printf("%-14s%s/tmp, /var/tmp, /dev/shm (gone when the jail ends)\n", "",
	       root   ? "the system's directories, "
	       : sudo ? "with sudo the system's directories, "
		      : "");
	print_shares(status, "write", " (shared with the host)", false);
	printf("%-14sthe system's programs and libraries\n", "may read");
	print_shares(status, "read", "", false);
	print_shares(status, "write", " (shared, but the host does not let you write it)", true);
	print_shares(status, "read", " (shared, but the host does not let you read it)", true);
	print_network(policy);
	if (text_equal(json_get_text(policy, "forward_agent"), "yes"))
		printf("%-14sa forwarded ssh-agent can be used\n", "");
	print_words("devices", json_object_get(policy, "device"));
	print_words("secrets", json_object_get(policy, "secret"));
	print_credentials(status);
	print_words("capabilities", root ? granted : NULL);
	if (text_equal(json_get_text(policy, "runtime"), "gvisor"))
		printf("%-14sgVisor's kernel answers them. You show as root there, with no "
		       "privilege\n",
		       "system calls");
	else
		printf("%-14sthe %s list; others fail with ENOSYS\n", "system calls",
		       json_get_text(policy, "syscalls"));
	print_list("", json_object_get(policy, "allow_syscalls"), " is also allowed");
	print_list("", json_object_get(policy, "deny_syscalls"), " is denied");
	if (text_equal(json_get_text(policy, "nesting"), "yes"))
		printf("%-14syou can make namespaces and mounts. So Landlock has no rules for "
		       "files,\n"
		       "%-14smore of the kernel is in reach, and no path can be granted\n",
		       "nesting", "");
	print_limits(status);
	print_grants(status);
	printf("%-14snamespaces, %s capabilities, seccomp", "layers",
	       sudo || (root && json_array_size(granted)) ? "few" : "no");
	if (abi)
		printf(", Landlock ABI %u", (unsigned)abi);
	if (!text_equal(json_get_text(layers, "mac"), "none"))
		printf(", %s", json_get_text(layers, "mac"));
	putchar('\n');
}

static int show_status(const struct arguments *arguments, struct error *err)
{
	AUTO_JSON json_t *status = jail_read_status(err);

	if (!status)
		return -1;

	AUTO_JSON json_t *live = jail_ask(VERB_GRANTS, NULL, err);
	json_object_set(status, "grants", json_object_get(live, "grants"));
	json_object_set(status, "waiting", json_object_get(live, "waiting"));
	json_object_set(status, "state_problem", json_object_get(live, "state_problem"));
	json_object_set_new(status, "closed_shares",
			    find_closed_shares(json_object_get(status, "policy")));
	json_object_del(status, "version");
	json_object_set_new(status, "usage", measure(status));
	if (arguments->option[OPT_JSON])
		json_print(json_incref(status));
	else
		print_status(status);
	return EXIT_YES;
}

const struct command_spec status_command = {
	.name = "status",
	.synopsis = "[--json]",
	.summary = "Show what this jail may do, and its limits",
	.help = "Shows what you may read and write, what is kept between logins, and your limits "
		"with\n"
		"their use. In JSON, sizes are bytes, times are seconds, and null is unlimited.\n",
	.options = TAKES(OPT_JSON),
	.run = show_status,
};
