/* The cgroup's own check on devices, which holds whatever nodes the jail comes by. */
#include <linux/major.h>

#include "lib/base/cleanup.h"
#include "libexec/warden/bpf.h"
#include "libexec/warden/root.h"

#define PTMX_MINOR 2

enum { TYPE = BPF_REG_2, MAJOR = BPF_REG_3, MINOR = BPF_REG_4 };

#define LOAD(program, to, field)                                                                   \
	emit(program, BPF_LDX | BPF_MEM | BPF_W, to, BPF_REG_1,                                    \
	     offsetof(struct bpf_cgroup_dev_ctx, field), 0)
#define SKIP_IF(program, test, which, value, count)                                                \
	emit(program, BPF_JMP | (test), which, 0, count, (int32_t)(value))

static void emit_allow(struct program *program, unsigned major, unsigned minor)
{
	SKIP_IF(program, BPF_JNE, MAJOR, major, 3);
	SKIP_IF(program, BPF_JNE, MINOR, minor, 2);
	emit_return(program, true);
}

static void compile(const struct devices *devices, struct program *program)
{
	LOAD(program, TYPE, access_type);
	LOAD(program, MAJOR, major);
	LOAD(program, MINOR, minor);
	SKIP_IF(program, BPF_JSET, TYPE, BPF_DEVCG_DEV_CHAR, 2);
	emit_return(program, false);
	SKIP_IF(program, BPF_JNE, MAJOR, UNIX98_PTY_SLAVE_MAJOR, 2);
	emit_return(program, true);
	emit_allow(program, TTYAUX_MAJOR, PTMX_MINOR);
	for (size_t i = 0; i < devices->count; i++)
		emit_allow(program, devices->item[i].major, devices->item[i].minor);
	emit_return(program, false);
}

int device_filter_attach(int cgroup, const struct devices *devices)
{
	AUTO_PROGRAM struct program program = { 0 };
	BPF_REQUEST(request);

	compile(devices, &program);

	AUTO_CLOSE int loaded =
		program_load(&program, BPF_PROG_TYPE_CGROUP_DEVICE, BPF_CGROUP_DEVICE);
	if (loaded < 0)
		return -1;
	request.target_fd = (uint32_t)cgroup;
	request.attach_bpf_fd = (uint32_t)loaded;
	request.attach_type = BPF_CGROUP_DEVICE;
	request.attach_flags = BPF_F_ALLOW_MULTI;
	return bpf_call(BPF_PROG_ATTACH, &request);
}
