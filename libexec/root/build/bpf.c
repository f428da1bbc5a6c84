#include "libexec/root/build/bpf.h"

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/pattern.h"
#include "lib/proto/bpf.h"
#include "lib/proto/gate.h"
#include "lib/proto/message.h"
#include "lib/proto/watch.h"
#include "lib/store/device.h"
#include "lib/sys/memfile.h"
#include "lib/sys/strings_file.h"
#include "lib/sys/trusted.h"
#include "libexec/root/build/namespaces.h"

#define PEER "the BPF loader"

static int list_rules(const struct jail *jail, struct strings *rules, struct error *err)
{
	const struct strings *hidden = &jail->access.hidden;
	AUTO_FREE char *text = file_read_trusted(DATADIR "/watch.list", NULL, err);
	AUTO_STRINGS struct strings words = { 0 };

	if (!text)
		return -1;
	text_words(text, &words);
	for (size_t i = 0; i < words.count; i++) {
		const bool writes = words.item[i][0] == '>';
		const char *written = words.item[i] + writes;
		AUTO_FREE char *path = written[0] == '~'
					       ? xformat("%s%s", jail->access.home, written + 1)
					       : xstrdup(written);

		/* The longest match wins, so a rule beneath a hidden path would unblock it. */
		if (access_path(&jail->access, path) != REACH_HIDDEN)
			strings_take(
				rules,
				xformat("%d%s", writes ? RULE_REPORT_WRITES : RULE_REPORT, path));
	}
	for (size_t i = 0; i < hidden->count; i++)
		if (pattern_is_plain(hidden->item[i]))
			strings_take(rules, xformat("%d%s", RULE_BLOCK, hidden->item[i]));
	return 0;
}

int bpf_start(struct jail *jail, struct error *err)
{
	jail->loader.pid = helper_start(BPF_PATH, -1, jail->errors, &jail->loader.socket);
	return jail->loader.pid < 0 ? fail_errno(err, "start %s", BPF_PATH) : 0;
}

static int ask(const struct jail *jail, const struct message *order, uint32_t type,
	       struct message *answer, struct error *err)
{
	/* If the loader has exited, its error may still be there to read. */
	if (message_send(jail->loader.socket, order) < 0 && errno != EPIPE)
		return fail_errno(err, "write to " PEER);
	return message_expect(jail->loader.socket, type, PEER, -1, answer, err);
}

static int attach_gate(struct jail *jail, struct error *err)
{
	struct message gate;

	if (ask(jail,
		&(struct message){ .type = MSG_GATE,
				   .fds = { jail->fds[FD_NETWORK], jail->fds[FD_LISTENER] } },
		MSG_GATED, &gate, err) < 0)
		return -1;
	jail->fds[FD_GATE_LINK] = gate.fds[GATED_LINK];
	jail->fds[FD_GATE_PORTS] = gate.fds[GATED_PORTS];
	jail->warden_fds[WARDEN_GATE_ADDRESSES] = gate.fds[GATED_ADDRESSES];
	jail->warden_fds[WARDEN_GATE_NOTES] = gate.fds[GATED_NOTES];
	return 0;
}

/* The cgroup checks each open of a device, however the jail came by the node. */
static int filter_devices(const struct jail *jail, struct error *err)
{
	AUTO_DEVICES struct devices devices = { 0 };
	struct message done;

	if (!jail->policy.settings[KEY_DEVICE].count)
		return 0;
	if (devices_find(&jail->policy, &devices, err) < 0)
		return -1;

	AUTO_FREE struct device_key *numbers = xcalloc(devices.count, sizeof(*numbers));
	for (size_t i = 0; i < devices.count; i++)
		numbers[i] = (struct device_key){ devices.item[i].major, devices.item[i].minor };

	AUTO_CLOSE int file = memfile_make(numbers, devices.count * sizeof(*numbers));
	if (file < 0)
		return fail_errno(err, "list the devices");
	return ask(jail,
		   &(struct message){ .type = MSG_DEVICES,
				      .fds = { jail->cgroups.dirs[CGROUP_JAIL], file } },
		   MSG_OK, &done, err);
}

static int attach_watch(struct jail *jail, struct error *err)
{
	AUTO_STRINGS struct strings rules = { 0 };
	AUTO_CLOSE int pids =
		list_rules(jail, &rules, err) < 0 ? -1 : init_namespace(jail, "pid", err);
	struct message answer;
	struct stat status;

	if (pids < 0)
		return -1;

	AUTO_CLOSE int file = strings_pack(&rules);
	if (file < 0 || fstat(pids, &status) < 0)
		return fail_errno(err, "list the watched paths");
	if (ask(jail,
		&(struct message){ .type = MSG_WATCH,
				   .pid_namespace = (uint32_t)status.st_ino,
				   .fds = { jail->cgroups.dirs[CGROUP_JAIL], file } },
		MSG_WATCHING, &answer, err) < 0)
		return fail_within(err, "watch = yes");
	jail->warden_fds[WARDEN_WATCH_EVENTS] = answer.fds[WATCHING_EVENTS];
	jail->warden_fds[WARDEN_WATCH_LOSSES] = answer.fds[WATCHING_LOSSES];
	return 0;
}

int bpf_attach(struct jail *jail, struct error *err)
{
	if (attach_gate(jail, err) < 0 || filter_devices(jail, err) < 0 ||
	    (jail_is_watched(jail) && attach_watch(jail, err) < 0))
		return -1;
	close_fd(&jail->loader.socket);
	return 0;
}
