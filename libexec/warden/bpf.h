/* Writing and loading our two small BPF programs, each of which is made for one jail's policy. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct program {
	struct bpf_insn *code;
	size_t length;
};

void program_free(struct program *program);
#define AUTO_PROGRAM __attribute__((cleanup(program_free)))

/* Returns the instruction's place. */
size_t emit(struct program *program, uint8_t code, uint8_t to, uint8_t from, int16_t offset,
	    int32_t value);

/* Loads a map's address into the first argument's register. */
void emit_map(struct program *program, int map);

void emit_return(struct program *program, int32_t value);

/* Has the jump at `place` go to the next instruction that is emitted. */
void land(struct program *program, size_t place);

/* Returns the program's descriptor. */
int program_load(const struct program *program, enum bpf_prog_type type, enum bpf_attach_type hook);

int bpf_call(enum bpf_cmd command, const union bpf_attr *request);

/* The kernel refuses stray bytes, and an initialiser need not zero all of a union. */
#define BPF_REQUEST(name)                                                                          \
	union bpf_attr name;                                                                       \
	memset(&(name), 0, sizeof(name))
