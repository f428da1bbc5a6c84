/* The cgroup's own check on devices, which holds whatever nodes the jail comes by. */
#include <linux/bpf.h>
#include <linux/major.h>
#include <string.h>
#include <sys/syscall.h>

#include "lib/cleanup.h"
#include "libexec/warden/root.h"

#define PTMX_MINOR 2

enum { TYPE = BPF_REG_2, MAJOR = BPF_REG_3, MINOR = BPF_REG_4 };

#define LOAD(to, field)                                                                            \
	((struct bpf_insn){ BPF_LDX | BPF_MEM | BPF_W, to, BPF_REG_1,                              \
			    offsetof(struct bpf_cgroup_dev_ctx, field), 0 })
#define SKIP_IF(test, which, value, count)                                                         \
	((struct bpf_insn){ BPF_JMP | (test), which, 0, count, (int32_t)(value) })

struct program {
	struct bpf_insn code[4 * (DEVICES_MAX + 8)];
	unsigned length;
};

static void emit(struct program *program, struct bpf_insn instruction)
{
	program->code[program->length++] = instruction;
}

static void emit_verdict(struct program *program, bool allowed)
{
	emit(program, (struct bpf_insn){ BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0, allowed });
	emit(program, (struct bpf_insn){ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 });
}

static void emit_allow(struct program *program, unsigned major, unsigned minor)
{
	emit(program, SKIP_IF(BPF_JNE, MAJOR, major, 3));
	emit(program, SKIP_IF(BPF_JNE, MINOR, minor, 2));
	emit_verdict(program, true);
}

static void compile(const struct devices *devices, struct program *program)
{
	emit(program, LOAD(TYPE, access_type));
	emit(program, LOAD(MAJOR, major));
	emit(program, LOAD(MINOR, minor));
	emit(program, SKIP_IF(BPF_JSET, TYPE, BPF_DEVCG_DEV_CHAR, 2));
	emit_verdict(program, false);
	emit(program, SKIP_IF(BPF_JNE, MAJOR, UNIX98_PTY_SLAVE_MAJOR, 2));
	emit_verdict(program, true);
	emit_allow(program, TTYAUX_MAJOR, PTMX_MINOR);
	for (size_t i = 0; i < devices->count; i++)
		emit_allow(program, devices->item[i].major, devices->item[i].minor);
	emit_verdict(program, false);
}

int device_filter_attach(int cgroup, const struct devices *devices)
{
	struct program program = { 0 };
	union bpf_attr request;

	compile(devices, &program);
	memset(&request, 0, sizeof(request));
	request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	request.insns = (uintptr_t)program.code;
	request.insn_cnt = program.length;
	request.license = (uintptr_t) "";

	AUTO_CLOSE int loaded = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
	if (loaded < 0)
		return -1;
	memset(&request, 0, sizeof(request));
	request.target_fd = (uint32_t)cgroup;
	request.attach_bpf_fd = (uint32_t)loaded;
	request.attach_type = BPF_CGROUP_DEVICE;
	request.attach_flags = BPF_F_ALLOW_MULTI;
	return (int)syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof(request));
}
