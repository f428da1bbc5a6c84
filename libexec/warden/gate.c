#include "libexec/warden/gate.h"

#include <sys/param.h>

#include "lib/base/alloc.h"
#include "lib/base/cleanup.h"
#include "lib/proto/jail_network.h"
#include "libexec/warden/bpf.h"

/* The note is built on the program's stack, and a map's key lies below it. */
#define NOTE (-(int16_t)sizeof(struct gate_note))
#define NOTE_AT(field) ((int16_t)(NOTE + (int16_t)offsetof(struct gate_note, field)))
#define KEY ((int16_t)(NOTE - 8))
#define FIELD(name) ((int16_t)offsetof(struct bpf_sk_lookup, name))
#define WORDS 4

enum { R0, R1, R2, R3, R4, CONTEXT = BPF_REG_6, PORT, SOCKET, STACK = BPF_REG_10 };

#define LOAD (BPF_LDX | BPF_MEM | BPF_W)
#define STORE (BPF_STX | BPF_MEM | BPF_W)
#define COPY (BPF_ALU64 | BPF_MOV | BPF_X)
#define SET (BPF_ALU64 | BPF_MOV)
#define IF(test) (BPF_JMP32 | (test))

/* The jumps of one test that are taken when it fails. */
struct misses {
	size_t place[WORDS + 3];
	size_t count;
};

static void land_all(struct program *program, const struct misses *misses)
{
	for (size_t i = 0; i < misses->count; i++)
		land(program, misses->place[i]);
}

static void emit_pointer(struct program *program, uint8_t to, int16_t offset)
{
	emit(program, COPY, to, STACK, 0, 0);
	emit(program, BPF_ALU64 | BPF_ADD, to, 0, 0, offset);
}

static void emit_call(struct program *program, enum bpf_func_id helper)
{
	emit(program, BPF_JMP | BPF_CALL, 0, 0, 0, (int32_t)helper);
}

static void emit_field(struct program *program, int field, int at)
{
	emit(program, LOAD, R2, CONTEXT, (int16_t)field, 0);
	emit(program, STORE, STACK, R2, (int16_t)at, 0);
}

static void emit_note(struct program *program)
{
	emit(program, COPY, CONTEXT, R1, 0, 0);
	emit(program, LOAD, PORT, CONTEXT, FIELD(local_port), 0);
	emit_field(program, FIELD(local_port), NOTE_AT(port));
	emit_field(program, FIELD(protocol), NOTE_AT(protocol));
	/* For IPv4, these read as zero. */
	for (int i = 0; i < WORDS; i++)
		emit_field(program, FIELD(local_ip6) + 4 * i, NOTE + 4 * i);
	emit(program, LOAD, R2, CONTEXT, FIELD(family), 0);

	const size_t v6 = emit(program, IF(BPF_JNE), R2, 0, 0, AF_INET);
	emit(program, SET, R2, 0, 0, (int32_t)htonl(0xffff));
	emit(program, STORE, STACK, R2, NOTE + 8, 0);
	emit_field(program, FIELD(local_ip4), NOTE + 12);
	land(program, v6);
}

static struct misses emit_match(struct program *program, const struct prefix *prefix,
				struct port_range ports)
{
	struct misses misses = { 0 };

	for (int i = 0; i < WORDS && 32 * i < prefix->bits; i++) {
		const uint32_t mask = htonl(UINT32_MAX << (32 - MIN(prefix->bits - 32 * i, 32)));
		uint32_t word;

		memcpy(&word, prefix->address.bytes + sizeof(word) * (size_t)i, sizeof(word));
		emit(program, LOAD, R2, STACK, (int16_t)(NOTE + 4 * i), 0);
		if (mask != UINT32_MAX)
			emit(program, BPF_ALU | BPF_AND, R2, 0, 0, (int32_t)mask);
		misses.place[misses.count++] = emit(program, IF(BPF_JNE), R2, 0, 0, (int32_t)word);
	}
	if (ports.first > 1 || ports.last < UINT16_MAX) {
		emit(program, LOAD, R2, STACK, NOTE_AT(port), 0);
		misses.place[misses.count++] = emit(program, IF(BPF_JLT), R2, 0, 0, ports.first);
		misses.place[misses.count++] = emit(program, IF(BPF_JGT), R2, 0, 0, ports.last);
	}
	return misses;
}

static size_t emit_unless_protocol(struct program *program, int protocol)
{
	emit(program, LOAD, R2, STACK, NOTE_AT(protocol), 0);
	return emit(program, IF(BPF_JNE), R2, 0, 0, protocol);
}

/* The kernel's own lookup serves the jail's addresses, and the name server's one port. */
static void emit_own(struct program *program)
{
	static const struct prefix own[] = { PREFIX_V4(127, 0, 0, 0, 8),
					     PREFIX_V6(128, [15] = 1),
					     { JAIL_V4, 128 },
					     { JAIL_V6, 128 } };
	static const struct prefix resolver = { RESOLVER, 128 };

	for (size_t i = 0; i < COUNT(own); i++) {
		const struct misses misses = emit_match(program, &own[i], ALL_PORTS);

		emit_return(program, SK_PASS);
		land_all(program, &misses);
	}

	struct misses misses =
		emit_match(program, &resolver, (struct port_range){ RESOLVER_PORT, RESOLVER_PORT });
	misses.place[misses.count++] = emit_unless_protocol(program, IPPROTO_UDP);
	emit_return(program, SK_PASS);
	land_all(program, &misses);
}

static void emit_refusal(struct program *program, const struct gate *gate)
{
	emit_map(program, gate->notes.map);
	emit_pointer(program, R2, NOTE);
	emit(program, SET, R3, 0, 0, sizeof(struct gate_note));
	emit(program, SET, R4, 0, 0, 0);
	emit_call(program, BPF_FUNC_ringbuf_output);
	emit_return(program, SK_DROP);
}

/* Returns the jump that is taken if the map has nothing under the key in R2. */
static size_t emit_lookup(struct program *program, int map)
{
	emit(program, STORE, STACK, R2, KEY, 0);
	emit_map(program, map);
	emit_pointer(program, R2, KEY);
	emit_call(program, BPF_FUNC_map_lookup_elem);
	return emit(program, BPF_JMP | BPF_JEQ, R0, 0, 0, 0);
}

static void emit_steering(struct program *program, const struct gate *gate)
{
	emit(program, SET, R2, 0, 0, 0);

	const size_t absent = emit_lookup(program, gate->sockets);
	emit(program, COPY, SOCKET, R0, 0, 0);
	emit(program, COPY, R1, CONTEXT, 0, 0);
	emit(program, COPY, R2, SOCKET, 0, 0);
	emit(program, SET, R3, 0, 0, 0);
	emit_call(program, BPF_FUNC_sk_assign);
	emit(program, COPY, R1, SOCKET, 0, 0);
	emit_call(program, BPF_FUNC_sk_release);
	emit_return(program, SK_PASS);
	land(program, absent);
	emit_return(program, SK_DROP);
}

/* Adds a jump to `passes` for each of the name's ranges. Returns the jump for no such name. */
static size_t emit_name(struct program *program, const struct gate *gate, size_t *passes)
{
	emit(program, LOAD, R2, STACK, NOTE + 12, 0);
	emit(program, BPF_ALU | BPF_END | BPF_TO_BE, R2, 0, 0, 32);
	emit(program, BPF_ALU | BPF_AND, R2, 0, 0, NAMES_MAX - 1);

	const size_t absent = emit_lookup(program, gate->ports);
	for (int i = 0; i < GATE_RANGES; i++) {
		emit(program, BPF_LDX | BPF_MEM | BPF_H, R2, R0, (int16_t)(4 * i), 0);
		emit(program, BPF_LDX | BPF_MEM | BPF_H, R3, R0, (int16_t)(4 * i + 2), 0);
		emit(program, IF(BPF_JLT | BPF_X), PORT, R2, 1, 0);
		passes[i] = emit(program, IF(BPF_JLE | BPF_X), PORT, R3, 0, 0);
	}
	return absent;
}

static void emit_passage(struct program *program, const struct gate *gate,
			 const struct net_rules *rules)
{
	static const struct prefix names = NAME_ADDRESSES;
	AUTO_FREE size_t *passes = xcalloc(GATE_RANGES + rules->count, sizeof(size_t));
	size_t count = GATE_RANGES;
	struct misses refusals = { .count = 3 };

	refusals.place[0] = emit_unless_protocol(program, IPPROTO_TCP);

	struct misses misses = emit_match(program, &names, ALL_PORTS);
	refusals.place[1] = emit_name(program, gate, passes);
	refusals.place[2] = emit(program, BPF_JMP | BPF_JA, 0, 0, 0, 0);
	land_all(program, &misses);
	for (size_t i = 0; i < rules->count; i++) {
		const struct net_rule *rule = &rules->item[i];

		if (rule->effect != EFFECT_ALLOW || rule->match == MATCH_NAME ||
		    rule->match == MATCH_BELOW)
			continue;
		misses = emit_match(program, &rule->prefix, rule->ports);
		/* The verifier refuses what follows a jump that is always taken. */
		passes[count++] = emit(program, IF(BPF_JNE), PORT, 0, 0, -1);
		land_all(program, &misses);
	}
	land_all(program, &refusals);
	emit_refusal(program, gate);
	for (size_t i = 0; i < count; i++)
		land(program, passes[i]);
	emit_steering(program, gate);
}

static struct program compose(const struct gate *gate, const struct net_rules *rules)
{
	struct program program = { 0 };

	emit_note(&program);
	emit_own(&program);
	if (gate->sockets >= 0)
		emit_passage(&program, gate, rules);
	else
		emit_refusal(&program, gate);
	return program;
}

static int load(const struct program *program)
{
	return program_load(program, BPF_PROG_TYPE_SK_LOOKUP, BPF_SK_LOOKUP);
}

static int make_map(enum bpf_map_type type, uint32_t value_size, uint32_t entries, uint32_t flags)
{
	BPF_REQUEST(request);

	request.map_type = type;
	request.key_size = value_size ? sizeof(uint32_t) : 0;
	request.value_size = value_size;
	request.max_entries = entries;
	request.map_flags = flags;
	return bpf_call(BPF_MAP_CREATE, &request);
}

int gate_attach(struct gate *gate, int namespace, const struct net_rules *rules)
{
	BPF_REQUEST(request);

	const size_t size = MAX((size_t)sysconf(_SC_PAGESIZE),
				NOTES_MAX * (BPF_RINGBUF_HDR_SZ + sizeof(struct gate_note)));
	if (ring_open(&gate->notes, make_map(BPF_MAP_TYPE_RINGBUF, 0, (uint32_t)size, 0), size) < 0)
		return -1;

	AUTO_PROGRAM struct program code = compose(gate, rules);
	AUTO_CLOSE int program = load(&code);
	if (program < 0)
		return -1;
	request.link_create.prog_fd = (uint32_t)program;
	request.link_create.target_fd = (uint32_t) namespace;
	request.link_create.attach_type = BPF_SK_LOOKUP;
	return gate->link = bpf_call(BPF_LINK_CREATE, &request);
}

int gate_add_listener(struct gate *gate, int listener)
{
	const uint32_t key = 0;
	const uint64_t value = (uint64_t)listener;
	BPF_REQUEST(request);

	close_fd(&gate->ports);
	close_fd(&gate->sockets);
	if ((gate->ports = make_map(BPF_MAP_TYPE_ARRAY, sizeof(struct gate_table) / NAMES_MAX,
				    NAMES_MAX, BPF_F_MMAPABLE)) < 0 ||
	    (gate->sockets = make_map(BPF_MAP_TYPE_SOCKMAP, sizeof(value), 1, 0)) < 0)
		return -1;
	request.map_fd = (uint32_t)gate->sockets;
	request.key = (uintptr_t)&key;
	request.value = (uintptr_t)&value;
	return bpf_call(BPF_MAP_UPDATE_ELEM, &request);
}

int gate_follow(struct gate *gate, const struct net_rules *rules)
{
	AUTO_PROGRAM struct program next = compose(gate, rules);
	BPF_REQUEST(request);

	AUTO_CLOSE int program = load(&next);
	request.link_update.link_fd = (uint32_t)gate->link;
	request.link_update.new_prog_fd = (uint32_t)program;
	return program < 0 ? -1 : bpf_call(BPF_LINK_UPDATE, &request);
}
