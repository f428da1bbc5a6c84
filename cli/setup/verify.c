/* Sets out dummy targets, has `agentjail probe` try them from inside a real jail, and judges. */
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "cli/common/command.h"
#include "cli/common/findings.h"
#include "cli/host/session.h"
#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/quantity.h"
#include "lib/base/text.h"
#include "lib/proto/request.h"
#include "lib/store/account.h"
#include "lib/store/account_policy.h"
#include "lib/store/host_limits.h"
#include "lib/sys/process.h"
#include "lib/sys/spawn.h"

#define ANSWER_MS 60000
#define LANDLOCK_LAYERS 16 /* the most that the kernel stacks */

/* Each is open to any account on the host, so only the jail can be what keeps the probe out. */
struct dummies {
	char file[sizeof(STATE_DIR "/verify-XXXXXX")];
	int listener;
	in_port_t port;
	int memory;
};

struct trial {
	struct account account;
	struct account_record record;
	struct config config;
	struct policy policy;
	struct host host;
	json_t *seen;
	struct findings findings;
};

static int dummies_make(struct dummies *dummies, struct error *err)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };
	socklen_t size = sizeof(address);
	AUTO_CLOSE int file = mkostemp(dummies->file, O_CLOEXEC);

	dummies->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	dummies->memory = shmget(IPC_PRIVATE, 1, 0644);
	if (file < 0 || fchmod(file, 0644) < 0 || dummies->memory < 0 ||
	    bind(dummies->listener, (struct sockaddr *)&address, size) < 0 ||
	    listen(dummies->listener, 1) < 0 ||
	    getsockname(dummies->listener, (struct sockaddr *)&address, &size) < 0)
		return fail_errno(err, "set out the dummy targets");
	dummies->port = ntohs(address.sin_port);
	return 0;
}

static void dummies_remove(struct dummies *dummies)
{
	unlink(dummies->file);
	close_fd(&dummies->listener);
	shmctl(dummies->memory, IPC_RMID, NULL);
}

static void judge(struct trial *trial, bool held, const char *layer, const char *what)
{
	finding(&trial->findings, held ? VERDICT_OK : VERDICT_FAIL, layer, "%s%s",
		held ? "" : "not true: ", what);
}

/* An act that the probe does not mention counts as having succeeded. */
static void judge_act(struct trial *trial, const char *layer, const char *act, const char *what)
{
	judge(trial, json_is_false(json_object_get(json_object_get(trial->seen, "could"), act)),
	      layer, what);
}

static void judge_namespaces(struct trial *trial)
{
	static const char *const names[] = { "user", "mnt", "pid",    "net",
					     "ipc",  "uts", "cgroup", "time" };
	const json_t *theirs = json_object_get(trial->seen, "namespaces");
	bool apart = true;

	for (size_t i = 0; i < COUNT(names); i++) {
		AUTO_FREE char *path = xformat("/proc/self/ns/%s", names[i]);
		const uint64_t inode = json_get_quantity(theirs, names[i]);
		struct stat ours;

		apart = apart && stat(path, &ours) == 0 && inode != UNLIMITED &&
			inode != ours.st_ino;
	}
	judge(trial, apart, "namespaces", "all eight differ from the host's");
	judge(trial, json_get_quantity(trial->seen, "host_root") == trial->record.base,
	      "namespaces", "its ids lie in the account's own range");
}

static void judge_limits(struct trial *trial)
{
	for (const struct limit *limit = limits; limit->file; limit++) {
		const struct value *value = policy_value(&trial->policy, limit->key);
		AUTO_FREE char *path = cgroup_path(limit->level, trial->account.name,
						   json_get_text(trial->seen, "jail"));
		AUTO_CLOSE int dir = open(path, O_PATH | O_CLOEXEC);
		AUTO_FREE char *text = value_format(value);
		AUTO_FREE char *what = xformat("the kernel holds %s = %s", value->key->name, text);

		if (value->number == UNLIMITED ||
		    !cgroup_has_level(limit->level, trial->account.name))
			continue;
		if (limit_available(&trial->host, limit))
			judge(trial, dir >= 0 && limit_in_force(limit, dir, value->number),
			      "limits", what);
		else
			finding(&trial->findings, VERDICT_WARN, "limits",
				"absent, and optional: the %s controller", limit->controller);
	}
}

static void judge_mac(struct trial *trial)
{
	const enum mac mac = trial->host.mac;
	AUTO_FREE char *label =
		mac_process_label(mac, trial->record.base, policy_domain(&trial->policy));

	if (!trial->host.mac_loaded || !trial->host.mac_enforcing) {
		finding(&trial->findings, VERDICT_WARN, "mac",
			"absent: neither AppArmor nor SELinux enforces our policy");
		return;
	}
	if (mac == MAC_APPARMOR)
		xappend(&label, " (enforce)");

	AUTO_FREE char *what = xformat("its %s label is %s", mac_name(mac), label);
	AUTO_FREE char *seen = xstrdup(json_get_text(trial->seen, "label"));
	apparmor_unstack(seen);
	judge(trial, text_equal(seen, label), "mac", what);
	judge_act(trial, "mac", "read_canary", "a file that all else allows cannot be read");
}

static void judge_landlock(struct trial *trial)
{
	const uint64_t room = json_get_quantity(trial->seen, "landlock_room");

	if (!trial->host.landlock_abi)
		finding(&trial->findings, VERDICT_WARN, "landlock",
			"absent, and optional: Landlock");
	else if (policy_nests(&trial->policy))
		finding(&trial->findings, VERDICT_WARN, "landlock",
			"given up for nesting = yes: its rules for files");
	else if (!policy_has_root(&trial->policy))
		judge_act(trial, "landlock", "write_canary",
			  "a directory that all else allows cannot be written");
	else if (room == UNLIMITED)
		finding(&trial->findings, VERDICT_WARN, "landlock",
			"not probed: root may write anywhere, and may not call Landlock");
	else
		judge(trial, room < LANDLOCK_LAYERS, "landlock", "a ruleset is in force");
}

static void judge_all(struct trial *trial)
{
	const bool gvisor = policy_uses_gvisor(&trial->policy);

	if (gvisor)
		judge_act(trial, "runtime", "host_kernel", "its kernel is gVisor's");
	else
		judge_namespaces(trial);
	judge_act(trial, "namespaces", "connect", "a port on the host's loopback is out of reach");
	judge_act(trial, "namespaces", "shared_memory", "the host's shared memory is out of reach");
	judge_limits(trial);
	judge_act(trial, "mounts", "read_dummy", "a world-readable file of the host is not there");
	/* A base has such files of its own. */
	if (!policy_base(&trial->policy))
		judge_act(trial, "mounts", "see_secrets",
			  "nor are the host's shadow file and sshd settings");
	if (gvisor) {
		finding(&trial->findings, VERDICT_WARN, "runtime",
			"not probed: the layers around gVisor, which are those of nesting = yes");
		return;
	}
	judge_landlock(trial);
	judge_mac(trial);

	const uint64_t granted = policy_capabilities(&trial->policy);
	judge(trial, json_get_quantity(trial->seen, "capabilities") == granted, "capabilities",
	      granted ? "it has only the capabilities that are granted"
		      : "all five capability sets are empty");
	judge_act(trial, "capabilities", "gain_privileges", "no_new_privs is set");
	judge_act(trial, "seccomp", "run_unfiltered", "a filter is loaded");
	judge_act(trial, "seccomp", "forbidden_call",
		  "io_uring, bpf, keyrings and the like are refused");
	if (policy_nests(&trial->policy))
		finding(&trial->findings, VERDICT_WARN, "seccomp",
			"given up for nesting = yes: the kernel's code for namespaces and mounts "
			"is in reach");
	else
		judge_act(trial, "seccomp", "nesting_call", "mounts are refused");
}

struct reader {
	int socket;
	uint64_t deadline_ms;
	size_t left;
};

/* A shell may run the agent's start-up files ahead of the probe. */
static size_t read_some(void *buffer, size_t size, void *context)
{
	struct reader *reader = context;
	const uint64_t now = clock_ms();

	if (now >= reader->deadline_ms || poll(&(struct pollfd){ reader->socket, POLLIN, 0 }, 1,
					       (int)(reader->deadline_ms - now)) != 1)
		return 0;

	const ssize_t got = read(reader->socket, buffer, MIN(size, reader->left));
	if (got < 0)
		return 0;
	reader->left -= (size_t)got;
	return (size_t)got;
}

static json_t *read_answer(int socket, struct error *err)
{
	struct reader reader = { socket, clock_ms() + ANSWER_MS, ANSWER_MAX };
	AUTO_JSON json_t *answer =
		json_load_callback(read_some, &reader, JSON_DISABLE_EOF_CHECK, NULL);
	const char *jail = json_get_text(answer, "jail");

	if (jail[0] && !jail[strspn(jail, "0123456789abcdef")])
		return json_incref(answer);
	fail(err, "the probe gave no answer from inside the jail");
	return NULL;
}

/* The probe stays until we hang up, so that its cgroup is there to be read. */
static int try_jail(struct trial *trial, const struct dummies *dummies, struct error *err)
{
	AUTO_FREE char *port = xformat("%u", dummies->port);
	AUTO_FREE char *memory = xformat("%d", dummies->memory);
	struct session session = { .source = VERIFY_SOURCE };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "make a socket for the probe");

	const int started = session_start(
		&session, trial->account.name,
		ARGV(INSIDE_COMMAND, "probe", dummies->file, port, memory), ends[1], err);
	close(ends[1]);
	if (started == 0 && (trial->seen = read_answer(ends[0], err)))
		judge_all(trial);
	shutdown(ends[0], SHUT_RDWR);
	close(ends[0]);
	session_finish(&session);
	return trial->seen ? 0 : -1;
}

static int verify(const struct arguments *arguments, struct error *err)
{
	__attribute__((cleanup(dummies_remove))) struct dummies dummies = { STATE_DIR
									    "/verify-XXXXXX",
									    -1, 0, -1 };
	static struct trial trial;

	host_probe(&trial.host);
	if (account_load_policy(arguments->operands[0], &trial.account, &trial.config,
				&trial.policy, err) < 0 ||
	    account_check(&trial.account, &trial.record, err) < 0 ||
	    dummies_make(&dummies, err) < 0)
		return -1;
	if (try_jail(&trial, &dummies, err) < 0)
		finding(&trial.findings, VERDICT_FAIL, "login", "%s", err->text);
	return findings_print(&trial.findings, arguments->option[OPT_JSON]);
}

const struct command_spec verify_command = {
	.name = "verify",
	.synopsis = "[--json] NAME",
	.summary = "Probe an agent's real jail, layer by layer",
	.help = "Opens a jail of NAME and runs harmless probes in it, against dummy targets made "
		"for\n"
		"the purpose. It exits 1 if the kernel lets any of them through.\n",
	.options = TAKES(OPT_JSON),
	.least = 1,
	.most = 1,
	.needs_root = true,
	.run = verify,
};
