/*
 * Loads the BPF LSM program for one jail, hands its ring buffer to the warden, and exits. The hooks
 * then last as long as the jail's cgroup. It is a program of its own to keep libbpf out of wardens.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <string.h>

#include "lib/base/cleanup.h"
#include "lib/base/report.h"
#include "lib/proto/bpf.h"
#include "lib/proto/message.h"
#include "lib/proto/watch.h"
#include "lib/sys/memfile.h"
#include "lib/sys/trusted.h"

#define PROGRAM_FILE DATADIR "/watch.bpf.o"

static struct error complaint;

/* The end of libbpf's longest word, which is the verifier's verdict where there is one. */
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

static int load(const struct message *order, struct message *answer, struct error *err)
{
	struct bpf_object *object = file_check_trusted(PROGRAM_FILE, err) < 0
					    ? NULL
					    : bpf_object__open_file(PROGRAM_FILE, NULL);
	struct bpf_map *constants = object ? bpf_object__find_map_by_name(object, ".rodata") : NULL;
	struct bpf_program *program;

	if (!constants ||
	    bpf_map__set_initial_value(constants, &order->pid_namespace,
				       sizeof(order->pid_namespace)) < 0 ||
	    bpf_object__load(object) < 0)
		return fail_errno(err, "load %s: %s", PROGRAM_FILE, complaint.text);
	if (add_rules(bpf_object__find_map_fd_by_name(object, "rules"), order->fds[WATCH_RULES]) <
	    0)
		return fail_errno(err, "name the watched paths");
	bpf_object__for_each_program(program, object)
		if (bpf_prog_attach(bpf_program__fd(program), order->fds[WATCH_CGROUP],
				    BPF_LSM_CGROUP, BPF_F_ALLOW_MULTI) < 0)
			return fail_errno(err, "attach %s", bpf_program__section_name(program));
	answer->fds[WATCHING_EVENTS] = bpf_object__find_map_fd_by_name(object, "events");
	answer->fds[WATCHING_LOSSES] = bpf_object__find_map_fd_by_name(object, "losses");
	return 0;
}

int main(void)
{
	struct message order, answer = { .type = MSG_WATCHING };
	struct error err;

	if (geteuid() != 0 || fcntl(PARENT_FD, F_GETFD) < 0) {
		report("agentjail-watch is started by the warden alone");
		return 2;
	}
	libbpf_set_print(note);
	if (message_expect(PARENT_FD, MSG_WATCH, "the warden", -1, &order, &err) < 0 ||
	    load(&order, &answer, &err) < 0) {
		message_send_text(PARENT_FD, MSG_REFUSED, 0, err.text);
		return 1;
	}
	if (message_send(PARENT_FD, &answer) < 0)
		message_give_up(PARENT_FD, "pass the watch to the warden");
	return 0;
}
