#include "lib/base/idmap.h"

#include <sys/param.h>

#include "lib/base/alloc.h"

static bool is_large(uint32_t id)
{
	return id >= SMALL_IDS && id != NOBODY_ID;
}

/* The least id of the set that is not below `from`, or UINT32_MAX. */
static uint32_t next_id(const struct id_set *set, uint32_t from)
{
	uint32_t least = UINT32_MAX;

	for (size_t i = 0; i < set->count; i++)
		if (set->ids[i] >= from && set->ids[i] < least)
			least = set->ids[i];
	return least;
}

/* The set's own ids, and then the named ones. */
static uint32_t nth_id(const struct id_set *set, size_t n)
{
	return n < set->count ? set->ids[n] : set->named[n - set->count];
}

static uint32_t place_of(const struct id_set *set, uint32_t id)
{
	uint32_t place = 0;

	while (place < set->count + set->named_count && nth_id(set, place) != id)
		place++;
	return place;
}

/* As next_id(), among the named ones too. */
static uint32_t next_shown(const struct id_set *set, uint32_t from)
{
	const struct id_set named = { .ids = set->named, .count = set->named_count };

	return MIN(next_id(set, from), next_id(&named, from));
}

uint32_t idmap_host_id(const struct id_set *set, uint32_t id)
{
	if (set->as_root && id == set->ids[0])
		return set->base;
	return set->base + (is_large(id) ? SMALL_IDS + place_of(set, id) : id);
}

uint32_t idmap_unmap(const struct id_set *set, uint32_t host_id)
{
	const uint32_t id = host_id - set->base;

	return id - SMALL_IDS < set->count + set->named_count ? nth_id(set, id - SMALL_IDS) : id;
}

void idmap_name(struct id_set *set, uint32_t id)
{
	if (set->shows_others && is_large(id) && id < RANGE_FIRST &&
	    set->named_count < NAMED_IDS_MAX && place_of(set, id) == set->count + set->named_count)
		set->named[set->named_count++] = id;
}

static void add_extent(char **map, uint32_t first, uint32_t host_first, uint32_t count)
{
	if (count)
		xappend(map, "%u %u %u\n", first, host_first, count);
}

char *idmap_for_jail(const struct id_set *set)
{
	char *map = NULL;

	add_extent(&map, 0, set->base, SMALL_IDS);
	add_extent(&map, NOBODY_ID, set->base + NOBODY_ID, 1);
	for (uint32_t id = next_shown(set, 0); id != UINT32_MAX; id = next_shown(set, id + 1))
		if (is_large(id) && idmap_host_id(set, id) != set->base)
			add_extent(&map, id, idmap_host_id(set, id), 1);
	return map;
}

/*
 * Maps the ids from `first` up to `end` to themselves, but for the range's and those that are
 * shown.
 */
static void add_unchanged(char **map, const struct id_set *set, uint32_t first, uint32_t end)
{
	const uint32_t after = set->base + RANGE_SIZE;

	if (set->shows_others && first < SMALL_IDS && first < end) {
		add_extent(map, 0, 0, first == 0);
		first = MAX(first, 1);
		add_extent(map, first, set->base + first, MIN(end, SMALL_IDS) - first);
		first = MIN(end, SMALL_IDS);
	}
	if (first < set->base)
		add_extent(map, first, first, (end < set->base ? end : set->base) - first);
	if (first < after)
		first = after;
	if (first < end)
		add_extent(map, first, first, end - first);
}

char *idmap_for_shares(const struct id_set *set)
{
	char *map = NULL;
	uint32_t from = 0;

	for (uint32_t id = next_shown(set, 0); id != UINT32_MAX; id = next_shown(set, from)) {
		add_unchanged(&map, set, from, id);
		add_extent(&map, id, idmap_host_id(set, id), 1);
		from = id + 1;
	}
	add_unchanged(&map, set, from, UINT32_MAX);
	return map;
}

char *idmap_for_read_shares(const struct id_set *set)
{
	char *map = NULL;

	for (uint32_t id = next_id(set, 0); id != UINT32_MAX; id = next_id(set, id + 1))
		add_extent(&map, id, idmap_host_id(set, id), 1);
	return map;
}

uint32_t idmap_shared_id(const struct id_set *set, uint32_t id, bool writable)
{
	const bool shown = writable && (next_shown(set, id) == id ||
					(set->shows_others && id && id < SMALL_IDS));

	return shown || next_id(set, id) == id ? idmap_host_id(set, id) : 0;
}

/* The least id from `from` on that is one of the set or stands for one, or UINT32_MAX. */
static uint32_t next_taken(const struct id_set *set, uint32_t from)
{
	uint32_t least = next_id(set, from);

	for (size_t i = 0; i < set->count; i++) {
		const uint32_t id = idmap_host_id(set, set->ids[i]);

		if (id >= from && id < least)
			least = id;
	}
	return least;
}

/* The kernel tries a map of up to five extents in its order, which is quicker than its search. */
char *idmap_for_workspace(const struct id_set *set)
{
	char *map = idmap_for_read_shares(set);

	for (uint32_t from = 0, taken = 0; taken != UINT32_MAX; from = taken + 1) {
		taken = next_taken(set, from);
		add_extent(&map, from, from, taken - from);
	}
	return map;
}
