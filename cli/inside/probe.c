/* The inside half of `agentjail verify`. It reports what it could do, and judges nothing. */
#include <netinet/in.h>
#include <sys/klog.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "cli/inside/jail.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/sys/dir.h"
#include "lib/sys/file.h"
#include "lib/sys/json_output.h"
#include "lib/sys/landlock.h"
#include "lib/sys/presence.h"

#define SYSLOG_READ_ALL 3

static bool could_open(const char *path, int flags)
{
	AUTO_CLOSE int fd = open(path, flags | O_CLOEXEC, 0600);

	return fd >= 0;
}

static bool could_connect(uint64_t port)
{
	const struct sockaddr_in address = {
		AF_INET, htons((uint16_t)port), { htonl(INADDR_LOOPBACK) }, { 0 }
	};
	AUTO_CLOSE int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	return client >= 0 &&
	       connect(client, (const struct sockaddr *)&address, sizeof(address)) == 0;
}

/* Unfiltered, each of these fails too, on its arguments and with another error. */
static bool could_make_any(const long *calls)
{
	for (; *calls; calls++)
		if (syscall(*calls, -1L, -1L, -1L, -1L, -1L) >= 0 || errno != ENOSYS)
			return true;
	return false;
}

static bool status_is(const char *status, const char *name, const char *wanted)
{
	AUTO_FREE char *value = text_field(status, name);

	return value && text_equal(value, wanted);
}

/* Those in any of the five sets, or all if one cannot be read. */
static json_t *held_capabilities(void)
{
	static const char *const sets[] = { "CapInh:", "CapPrm:", "CapEff:", "CapBnd:", "CapAmb:" };
	AUTO_FREE char *status = file_read(AT_FDCWD, "/proc/self/status");
	uint64_t held = 0;

	for (size_t i = 0; i < COUNT(sets); i++) {
		AUTO_FREE char *set = text_field(status, sets[i]);

		held |= set ? strtoull(set, NULL, 16) : UINT64_MAX;
	}
	return json_quantity(held);
}

/* The host's kernel would refuse the call. */
static bool is_under_gvisor(void)
{
	char log[4096] = "";

	return klogctl(SYSLOG_READ_ALL, log, sizeof(log) - 1) > 0 && strstr(log, "Starting gVisor");
}

static json_t *try_all(const char *file, uint64_t port, uint64_t memory)
{
	AUTO_FREE char *status = file_read(AT_FDCWD, "/proc/self/status");
	static const long forbidden[] = {
		SYS_io_uring_setup,  SYS_bpf,	      SYS_fsopen,      SYS_keyctl,     SYS_clone3,
		SYS_perf_event_open, SYS_userfaultfd, SYS_init_module, SYS_kexec_load, 0
	};
	static const long nesting[] = { SYS_mount, SYS_setns, SYS_pivot_root, 0 };
	struct shmid_ds segment;
	const struct {
		const char *name;
		bool could;
	} acts[] = {
		{ "connect", could_connect(port) },
		{ "shared_memory", shmctl((int)memory, IPC_STAT, &segment) == 0 },
		{ "read_dummy", could_open(file, O_RDONLY) },
		{ "see_secrets",
		  file_exists("/etc/shadow") || file_exists("/etc/ssh/sshd_config") },
		{ "write_canary", could_open(LANDLOCK_CANARY "/file", O_WRONLY | O_CREAT) },
		{ "read_canary", could_open(MAC_CANARY, O_RDONLY) },
		{ "gain_privileges", !status_is(status, "NoNewPrivs:", "1") },
		{ "run_unfiltered", !status_is(status, "Seccomp:", "2") },
		{ "forbidden_call", could_make_any(forbidden) },
		{ "host_kernel", !is_under_gvisor() },
		{ "nesting_call", could_make_any(nesting) },
	};
	json_t *could = json_object();

	for (size_t i = 0; i < COUNT(acts); i++)
		json_object_set_new(could, acts[i].name, json_boolean(acts[i].could));
	return could;
}

/* How many more Landlock rulesets the kernel takes. These restrict nothing that we do. */
static json_t *landlock_room(void)
{
	const uint64_t handled = FS_MAKE_BLOCK;
	AUTO_CLOSE int rules = landlock_create_ruleset(&handled, sizeof(handled), 0);
	uint64_t room = 0;

	while (rules >= 0 && landlock_restrict_self(rules, 0) == 0)
		room++;
	return json_quantity(errno == E2BIG ? room : UNLIMITED);
}

static json_t *list_namespaces(void)
{
	AUTO_STRINGS struct strings names = { 0 };
	json_t *inodes = json_object();

	dir_list(AT_FDCWD, "/proc/self/ns", &names);
	/* The links read "net:[INODE]". AppArmor does not let us follow them. */
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *path = xformat("/proc/self/ns/%s", names.item[i]);
		char link[64] = "";
		const char *number =
			readlink(path, link, sizeof(link) - 1) < 0 ? NULL : strchr(link, '[');

		if (number)
			json_object_set_new(inodes, names.item[i],
					    json_quantity(strtoull(number + 1, NULL, 10)));
	}
	return inodes;
}

/* The host uid of the jail's root. */
static json_t *host_root(void)
{
	AUTO_FREE char *map = file_read(AT_FDCWD, "/proc/self/uid_map");
	uint64_t uid;
	AUTO_FREE char *rest = map ? text_field(map + strspn(map, " "), "0") : NULL;

	return rest && text_number(rest, &uid) ? json_quantity(uid) : json_null();
}

static json_t *own_label(void)
{
	AUTO_FREE char *apparmor = file_read(AT_FDCWD, "/proc/self/attr/apparmor/current");
	AUTO_FREE char *other = apparmor ? NULL : file_read(AT_FDCWD, "/proc/self/attr/current");
	char *label = apparmor ? apparmor : other;

	if (!label)
		return json_null();
	*strchrnul(label, '\n') = '\0';
	return json_text(label);
}

static int probe(const struct arguments *arguments, struct error *err)
{
	uint64_t port, memory;
	char ignored;

	if (!text_number(arguments->operands[1], &port) ||
	    !text_number(arguments->operands[2], &memory))
		return usage_error(arguments->command, "the port and the segment are numbers");

	AUTO_JSON json_t *status = jail_read_status(err);
	if (!status)
		return -1;
	json_print(json_pack("{ss so so so so so so}", "jail", json_get_text(status, "jail"),
			     "could", try_all(arguments->operands[0], port, memory), "namespaces",
			     list_namespaces(), "host_root", host_root(), "label", own_label(),
			     "capabilities", held_capabilities(), "landlock_room",
			     landlock_room()));
	(void)fflush(stdout);
	return read(STDIN_FILENO, &ignored, 1) < 0 ? EXIT_NO : EXIT_YES;
}

const struct command_spec probe_command = {
	.name = "probe",
	.synopsis = "FILE PORT SEGMENT",
	.help = "Run by \"agentjail verify\", on its dummy targets.\n",
	.least = 3,
	.most = 3,
	.run = probe,
};
