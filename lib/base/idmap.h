/* How an account's ids relate to its range of subordinate host ids. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Ranges start above all that useradd and systemd hand out. */
#define RANGE_SIZE 65536U
#define RANGE_FIRST 0x70000000U
#define RANGE_LAST 0xfbff0000U

/* Above the accounts' are those that a tool's jail borrows while it runs. No file keeps them. */
#define TOOL_RANGE_FIRST (RANGE_LAST + RANGE_SIZE)
#define TOOL_RANGES 1000U

#define NOBODY_ID 65534U

/* An id of the range that nothing in the jail can have. */
#define BROKER_ID 65535U

/* Another, which no process has. It owns the jail's user namespace, so the kernel charges it. */
#define OWNER_ID 65533U

/* The warden's, and that under which the monitor's helper judges grants. */
#define WARDEN_ID 65532U
#define JUDGE_ID 65531U

#define PROXY_ID 65530U

/* Ids below this keep their place in the range. Larger ones take the places from here on. */
#define SMALL_IDS 65000U

#define NAMED_IDS_MAX 16
#define GROUPS_MAX 64

/* The user id, or the group ids, of one account. */
struct id_set {
	uint32_t base;
	const uint32_t *ids;
	size_t count;
	bool as_root; /* the first of them is 0 inside */
	/*
	 * Whether other people's small ids, and the large ones in `named`, show as they are in
	 * shares.
	 */
	bool shows_others;
	uint32_t named[NAMED_IDS_MAX];
	size_t named_count;
};

/* What the set's Nth id is inside the jail. */
static inline uint32_t idmap_inside_id(const struct id_set *set, size_t n)
{
	return set->as_root && set->ids[n] == set->ids[0] ? 0 : set->ids[n];
}

/* The host id that stands for `id`, a small id or one of the set, inside the jail. */
uint32_t idmap_host_id(const struct id_set *set, uint32_t id);

/* The reverse. */
uint32_t idmap_unmap(const struct id_set *set, uint32_t host_id);

/* Has a large id of someone else's show as it is, if there is room. */
void idmap_name(struct id_set *set, uint32_t id);

/* The jail's uid_map or gid_map: system ids and the account's own, all within the range. */
char *idmap_for_jail(const struct id_set *set);

/*
 * The map for writable shares. The account's ids become the jail's. Every other id, root's too,
 * stays itself, which is an id that nothing in the jail can become. Leaving those out would instead
 * make the kernel refuse all writes to a group-writable directory that someone else owns.
 *
 * A program cannot copy an ACL that names such an id. So with `shows_others`, which is for jails
 * that have no capability to use it, other people's ids but root's get places in the range too.
 */
char *idmap_for_shares(const struct id_set *set);

/*
 * Only the account's own ids. So the kernel refuses to connect to others' sockets, or write to
 * their FIFOs.
 */
char *idmap_for_read_shares(const struct id_set *set);

/* The host id that those two maps give a file's owner. One that the jail lacks shows as nobody. */
uint32_t idmap_shared_id(const struct id_set *set, uint32_t id, bool writable);

/*
 * As for shares, and the jail's other ids are stored as they are, so that its root can give files
 * away.
 */
char *idmap_for_workspace(const struct id_set *set);
