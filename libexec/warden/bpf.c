#include "libexec/warden/bpf.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/alloc.h"

void program_free(struct program *program)
{
	free(program->code);
	*program = (struct program){ 0 };
}

size_t emit(struct program *program, uint8_t code, uint8_t to, uint8_t from, int16_t offset,
	    int32_t value)
{
	program->code = xgrow(program->code, program->length, sizeof(*program->code));
	program->code[program->length] =
		(struct bpf_insn){ code, to & 15U, from & 15U, offset, value };
	return program->length++;
}

void emit_map(struct program *program, int map)
{
	emit(program, BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, 0, map);
	emit(program, 0, 0, 0, 0, 0);
}

void emit_return(struct program *program, int32_t value)
{
	emit(program, BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0, value);
	emit(program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

void land(struct program *program, size_t place)
{
	program->code[place].off = (int16_t)(program->length - place - 1);
}

int bpf_call(enum bpf_cmd command, const union bpf_attr *request)
{
	return (int)syscall(SYS_bpf, command, request, sizeof(*request));
}

int program_load(const struct program *program, enum bpf_prog_type type, enum bpf_attach_type hook)
{
	BPF_REQUEST(request);

	request.prog_type = type;
	request.expected_attach_type = hook;
	request.insns = (uintptr_t)program->code;
	request.insn_cnt = (uint32_t)program->length;
	request.license = (uintptr_t) "";
	return bpf_call(BPF_PROG_LOAD, &request);
}
