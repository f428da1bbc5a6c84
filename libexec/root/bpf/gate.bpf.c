/* The gate of a jail's network: see lib/proto/gate.h. */
#include <linux/bpf.h>
#include <linux/in.h>

#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "lib/proto/gate.h"

#define FAMILY_IPV4 2
#define NAMES_MAX 4096

/* As in lib/proto/jail_network.h. */
#define JAIL_V4 0xc6120001
#define RESOLVER 0xc6120002
#define PUBLIC_NAMES 0x2c801000
#define PRIVATE_NAMES 0xc6121000
#define PUBLIC_V6 0x3a616a61
#define PRIVATE_V6 0xfd616a61
#define V6_SECOND_WORD 0x696c0000
#define V6_NAMES 0x10000

struct {
	__uint(type, BPF_MAP_TYPE_SOCKMAP);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u64));
} listener SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, NAMES_MAX);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct gate_ports[GATE_RANGES]));
} ports SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct gate_addresses));
} addresses SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, GATE_NOTES_SIZE);
} notes SEC(".maps");

static __always_inline int holds(struct gate_ports range, __u32 port)
{
	return range.first <= port && port <= range.last;
}

static __always_inline int name_passes(__u32 index, __u32 port)
{
	const struct gate_ports *ranges = bpf_map_lookup_elem(&ports, &index);

	for (int i = 0; ranges && i < GATE_RANGES; i++)
		if (holds(ranges[i], port))
			return 1;
	return 0;
}

static __always_inline int address_passes(const struct gate_note *note)
{
	const struct gate_addresses *all = bpf_map_lookup_elem(&addresses, &(__u32){ 0 });
	const struct gate_bank *bank = all ? &all->banks[all->current & 1] : 0;

	for (__u32 i = 0; bank && i < GATE_ADDRESSES && i < bank->count; i++) {
		const struct gate_entry *entry = &bank->entries[i];
		__u32 differs = 0;

#pragma unroll
		for (int word = 0; word < 4; word++)
			differs |= (note->address[word] ^ entry->address[word]) & entry->mask[word];
		if (!differs && holds(entry->ports, note->port))
			return 1;
	}
	return 0;
}

/* The kernel's own lookup serves the jail's addresses, and the name server's UDP port. */
static __always_inline int is_own(const struct gate_note *note, __u32 v4)
{
	const __u32 *words = note->address;

	if (v4)
		return v4 >> 24 == 127 || v4 == JAIL_V4 ||
		       (v4 == RESOLVER && note->port == 53 && note->protocol == IPPROTO_UDP);
	return !words[2] && words[3] == bpf_htonl(1) &&
	       ((!words[0] && !words[1]) ||
		(words[0] == bpf_htonl(PRIVATE_V6) && words[1] == bpf_htonl(V6_SECOND_WORD)));
}

/* The place of the name that the address stands for, or NAMES_MAX or more. */
static __always_inline __u32 name_index(const struct gate_note *note, __u32 v4)
{
	const __u32 *words = note->address;

	if (v4)
		return v4 - (v4 >= PRIVATE_NAMES ? PRIVATE_NAMES : PUBLIC_NAMES);
	if ((words[0] != bpf_htonl(PUBLIC_V6) && words[0] != bpf_htonl(PRIVATE_V6)) ||
	    words[1] != bpf_htonl(V6_SECOND_WORD) || words[2])
		return NAMES_MAX;
	return bpf_ntohl(words[3]) - V6_NAMES;
}

static __always_inline int passes(const struct gate_note *note, __u32 v4)
{
	const __u32 index = name_index(note, v4);

	if (v4 == RESOLVER && note->port == 53)
		return 1;
	return index < NAMES_MAX ? name_passes(index, note->port) : address_passes(note);
}

/* For the warden, which explains a connection that nothing in the jail has taken. */
static __always_inline void note_own_port(const struct gate_note *note)
{
	struct gate_addresses *all = bpf_map_lookup_elem(&addresses, &(__u32){ 0 });

	if (!all || note->protocol != IPPROTO_TCP)
		return;
	all->own_port = note->port;
	all->own_ns = bpf_ktime_get_ns();
}

SEC("sk_lookup")
int gate(struct bpf_sk_lookup *lookup)
{
	struct gate_note note = { { lookup->local_ip6[0], lookup->local_ip6[1],
				    lookup->local_ip6[2], lookup->local_ip6[3] },
				  lookup->local_port,
				  lookup->protocol };
	const __u32 v4 = bpf_ntohl(lookup->local_ip4);

	/* The fields of the other family read as zero. */
	if (lookup->family == FAMILY_IPV4) {
		note.address[2] = bpf_htonl(0xffff);
		note.address[3] = bpf_htonl(v4);
	}
	if (is_own(&note, v4)) {
		note_own_port(&note);
		return SK_PASS;
	}
	if (note.protocol != IPPROTO_TCP || !passes(&note, v4)) {
		bpf_ringbuf_output(&notes, &note, sizeof(note), 0);
		return SK_DROP;
	}

	struct bpf_sock *broker = bpf_map_lookup_elem(&listener, &(__u32){ 0 });
	if (!broker)
		return SK_DROP;
	bpf_sk_assign(lookup, broker, 0);
	bpf_sk_release(broker);
	return SK_PASS;
}
