/*
 * The BPF loader: root, while a jail is being built. It puts our programs on the jail, and hands
 * their maps to the builder. It is a program of its own so that no other loads libbpf.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/base/layout.h"
#include "lib/base/report.h"
#include "lib/proto/bpf.h"
#include "lib/proto/gate.h"
#include "lib/proto/helper.h"
#include "lib/proto/message.h"
#include "lib/proto/parent.h"
#include "lib/proto/watch.h"
#include "lib/sys/memfile_read.h"
#include "lib/sys/strings_file.h"
#include "lib/sys/trusted.h"

#define HOOK_LSM_CGROUP ((enum bpf_attach_type)43) /* for headers from before Linux 6.0 */

static struct error complaint;

/* Keeps the end of libbpf's longest message, which has the verifier's verdict if there is one. */
__attribute__((format(printf, 2, 0))) static int note(enum libbpf_print_level level,
						      const char *format, va_list arguments)
{
	AUTO_FREE char *text = NULL;

	if (level != LIBBPF_WARN || vasprintf(&text, format, arguments) < 0 ||
	    strlen(text) <= strlen(complaint.text))
		return 0;
	fail(&complaint, "%s", text + (strlen(text) > 400 ? strlen(text) - 400 : 0));
	return 0;
}

/* Each string is a digit, for its rule, and a path. */
static int add_rules(int map, int file)
{
	AUTO_STRINGS struct strings rules = { 0 };

	if (strings_read(file, 0, &rules) < 0)
		return -1;
	for (size_t i = 0; i < rules.count; i++) {
		const uint32_t rule = (uint32_t)(rules.item[i][0] - '0');
		AUTO_FREE char *path = xformat("%s/", rules.item[i] + 1);
		/* Of a longer path the start is matched, which can only refuse more. */
		struct watch_key key = { .bits = (uint32_t)(8 * strnlen(path, sizeof(key.path))) };

		memcpy(key.path, path, key.bits / 8);
		if (bpf_map_update_elem(map, &key, &rule, BPF_ANY) < 0)
			return -1;
	}
	return 0;
}

/* `constant` is the program's one constant, if it has one. */
static struct bpf_object *load(const char *path, const uint32_t *constant, struct error *err)
{
	if (file_check_trusted(path, err) < 0)
		return NULL;

	struct bpf_object *object = bpf_object__open_file(path, NULL);
	/* Before 1.0, libbpf returns its error in the pointer. */
	if (libbpf_get_error(object))
		object = NULL;

	/* Before 0.6 it knows that section by another name. */
	struct bpf_program *gate = object ? bpf_object__find_program_by_name(object, "gate") : NULL;
	if (gate) {
		bpf_program__set_type(gate, BPF_PROG_TYPE_SK_LOOKUP);
		bpf_program__set_expected_attach_type(gate, BPF_SK_LOOKUP);
	}

	struct bpf_map *constants =
		object && constant ? bpf_object__find_map_by_name(object, ".rodata") : NULL;
	if (object &&
	    (!constant || (constants && bpf_map__set_initial_value(constants, constant,
								   sizeof(*constant)) == 0)) &&
	    bpf_object__load(object) == 0)
		return object;
	fail_errno(err, "load %s%s%s", path, complaint.text[0] ? ": " : "", complaint.text);
	return NULL;
}

/* They last as long as the cgroup. */
static int attach_all(const struct bpf_object *object, int cgroup, enum bpf_attach_type hook,
		      struct error *err)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, object)
		if (bpf_prog_attach(bpf_program__fd(program), cgroup, hook, BPF_F_ALLOW_MULTI) < 0)
			return fail_errno(err, "attach %s", bpf_program__section_name(program));
	return 0;
}

static int attach_watch(const struct message *order, struct message *answer, struct error *err)
{
	const struct bpf_object *object = load(WATCH_PROGRAM, &order->pid_namespace, err);

	if (!object)
		return -1;
	if (add_rules(bpf_object__find_map_fd_by_name(object, "rules"), order->fds[FILTER_FILE]) <
	    0)
		return fail_errno(err, "name the watched paths");
	answer->type = MSG_WATCHING;
	answer->fds[WATCHING_EVENTS] = bpf_object__find_map_fd_by_name(object, "events");
	answer->fds[WATCHING_LOSSES] = bpf_object__find_map_fd_by_name(object, "losses");
	return attach_all(object, order->fds[FILTER_CGROUP], HOOK_LSM_CGROUP, err);
}

static int attach_devices(const struct message *order, struct error *err)
{
	const struct bpf_object *object = load(DATADIR "/devices.bpf.o", NULL, err);
	size_t size = 0;
	AUTO_FREE struct device_key *devices =
		object ? memfile_read(order->fds[FILTER_FILE], 0, &size) : NULL;

	if (!devices)
		return object ? fail_errno(err, "read the list of devices") : -1;
	for (size_t i = 0; i < size / sizeof(*devices); i++)
		if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, "devices"),
					&devices[i], &(uint8_t){ 1 }, BPF_ANY) < 0)
			return fail_errno(err, "name the jail's devices");
	return attach_all(object, order->fds[FILTER_CGROUP], BPF_CGROUP_DEVICE, err);
}

static int attach_gate(const struct bpf_object *gate, const struct message *order,
		       struct message *answer, struct error *err)
{
	const uint64_t listener = (uint64_t)order->fds[GATE_LISTENER];
	int *fds = answer->fds;

	if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(gate, "listener"), &(uint32_t){ 0 },
				&listener, BPF_ANY) < 0 ||
	    (fds[GATED_LINK] = bpf_link_create(
		     bpf_program__fd(bpf_object__find_program_by_name(gate, "gate")),
		     order->fds[GATE_NAMESPACE], BPF_SK_LOOKUP, NULL)) < 0)
		return fail_errno(err, "attach the network's BPF program");
	answer->type = MSG_GATED;
	fds[GATED_PORTS] = bpf_object__find_map_fd_by_name(gate, "ports");
	fds[GATED_ADDRESSES] = bpf_object__find_map_fd_by_name(gate, "addresses");
	fds[GATED_NOTES] = bpf_object__find_map_fd_by_name(gate, "notes");
	return 0;
}

/* Until the builder hangs up. */
static int serve(struct error *err)
{
	const struct bpf_object *gate = load(DATADIR "/gate.bpf.o", NULL, err);
	struct message order;

	while (gate && message_expect(PARENT_FD, MSG_ANY, "the builder", -1, &order, err) == 0) {
		struct message answer = { .type = MSG_OK };

		if ((order.type == MSG_GATE	 ? attach_gate(gate, &order, &answer, err)
		     : order.type == MSG_DEVICES ? attach_devices(&order, err)
						 : attach_watch(&order, &answer, err)) < 0)
			return -1;
		if (message_send(PARENT_FD, &answer) < 0)
			return fail_errno(err, "answer the builder");
	}
	return gate && errno == EPIPE ? 0 : -1;
}

int main(void)
{
	struct error err;

	if (!helper_has_parent()) {
		report("the BPF loader is started by the builder alone");
		return 2;
	}
	libbpf_set_print(note);
	if (serve(&err) == 0)
		return 0;
	message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
	return 1;
}
