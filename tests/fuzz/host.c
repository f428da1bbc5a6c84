/* The readers of the host's files, of what its programs print, and of the shipped lists. */
#include "cli/accounts/keys.h"
#include "cli/host/pam_stack.h"
#include "cli/host/ranges.h"
#include "cli/host/sshd.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/idmap.h"
#include "lib/base/layout.h"
#include "lib/base/syscall_list.h"
#include "lib/base/text.h"
#include "lib/policy/net_policy.h"
#include "lib/sys/file.h"
#include "lib/sys/mount_table.h"
#include "tests/fuzz/support/fuzz.h"

/* An ssh-keygen that takes every line for a key, so that our own reader meets the worst. */
int __wrap_spawn_run(const char *const argv[], char **output, struct error *err)
{
	(void)err;
	REQUIRE(text_equal(argv[0], "ssh-keygen"));
	*output = xstrdup("256 SHA256:dummy comment (ED25519)\n");
	return 0;
}

int __wrap_mkostemp(char *path, int flags)
{
	path[0] = '\0';
	return open("/dev/null", O_WRONLY | flags);
}

static void mounts(const char *input, size_t size)
{
	AUTO_MOUNT_TABLE struct mount_table table = { 0 };
	struct place place = { 0 };

	plant("/proc/self/mountinfo", input, size);
	if (mount_table_read(&table) < 0)
		return;
	for (size_t i = 0; i < table.count; i++)
		REQUIRE(places_overlap(&table.entries[i].root, &table.entries[i].root));
	mount_table_locate(&table, "/proc/self", &place);
	free(place.path);
}

/* Our block goes in once, ahead of every rule, and taking it out gives the rest back. */
static void pam_stack(const char *stack, size_t size)
{
	static const char block[] = "auth optional ours.so\n";
	struct error err;
	AUTO_FREE char *without = pam_stack_edit(stack, NULL, &err);
	AUTO_FREE char *with = pam_stack_edit(stack, block, &err);

	(void)size;
	REQUIRE(!with == !without);
	if (!with)
		return;

	AUTO_FREE char *twice = pam_stack_edit(with, block, &err);
	AUTO_FREE char *undone = pam_stack_edit(with, NULL, &err);
	REQUIRE(twice && text_equal(twice, with) && undone && text_equal(undone, without));
	for (const char *line = with; !text_after(line, block); line = strchr(line, '\n') + 1)
		REQUIRE(*line == '#');
}

static void sshd(const char *settings, size_t size)
{
	static const char snippet[] = "Match Group " AGENT_GROUP "\n\tPermitTunnel no\n";
	struct error err;

	(void)size;
	plant(DATADIR "/sshd/admit.conf", snippet, strlen(snippet));
	if (sshd_check_pam(settings, &err) == 0)
		REQUIRE(strcasestr(settings, "usepam yes\n"));
	if (sshd_check_drop_in(settings, &err) == 0)
		REQUIRE(strcasestr(settings, "permittunnel no\n"));
	sshd_uses_internal_sftp(settings);
}

static void keys_file(const char *input, size_t size)
{
	struct error err;

	plant("keys.pub", input, size);

	AUTO_FREE char *lines = keys_read("keys.pub", &err);
	if (!lines)
		return;
	REQUIRE(!strchr(lines, '\r') && !strstr(lines, "PRIVATE KEY") && strchr(lines, '\n'));
}

static void subordinate_ids(const char *table, size_t size)
{
	AUTO_FREE char *anyone = range_rival(table, RANGE_FIRST, "");
	AUTO_FREE char *rival = range_rival(table, RANGE_FIRST, "bot");

	(void)size;
	REQUIRE(!rival || (anyone && strstr(table, rival)));
}

static void counters(const char *input, size_t size)
{
	uint64_t number;

	plant("cpu.stat", input, size);
	if (file_number(AT_FDCWD, "cpu.stat", "usage_usec", &number) == 0)
		REQUIRE(strstr(input, "usage_usec"));
	file_number(AT_FDCWD, "cpu.stat", NULL, &number);
}

static void syscall_list(const char *input, size_t size)
{
	struct syscall_set set = { 0 };
	struct error err;

	plant("conf/syscalls/input.list", input, size);
	if (syscall_list_load(from_tree, "input", &set, &err) < 0)
		return;
	for (const char *const *name = forbidden_syscalls; *name; name++)
		REQUIRE(syscall_number(*name) < 0 || !set.has[syscall_number(*name)]);
}

static void preset(const char *input, size_t size)
{
	AUTO_NET_RULES struct net_rules rules = { 0 };
	struct error err;

	plant("conf/presets/input.list", input, size);
	if (net_rules_add_text(&rules, "@input", EFFECT_ALLOW, from_tree, &err) < 0)
		REQUIRE(text_after(err.text, "@input: "));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct parser parsers[] = {
		{ 'm', mounts },       { 'p', pam_stack },	 { 's', sshd },
		{ 'k', keys_file },    { 'u', subordinate_ids }, { 'c', counters },
		{ 'l', syscall_list }, { 'n', preset },
	};

	return dispatch(parsers, COUNT(parsers), data, size);
}
