#include "lib/idmap.h"

#include "lib/alloc.h"

/* Ids below this keep their place in the range. Larger ones take the places from here on. */
#define SMALL_IDS 65000U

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

uint32_t idmap_host_id(const struct id_set *set, uint32_t id)
{
	uint32_t place = 0;

	if (set->as_root && id == set->ids[0])
		return set->base;
	if (!is_large(id))
		return set->base + id;
	while (place < set->count && set->ids[place] != id)
		place++;
	return set->base + SMALL_IDS + place;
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
	for (uint32_t id = next_id(set, 0); id != UINT32_MAX; id = next_id(set, id + 1))
		if (is_large(id) && idmap_host_id(set, id) != set->base)
			add_extent(&map, id, idmap_host_id(set, id), 1);
	return map;
}

/* Maps the ids from `first` up to `end` to themselves, but for those of the range. */
static void add_unchanged(char **map, const struct id_set *set, uint32_t first, uint32_t end)
{
	const uint32_t after = set->base + RANGE_SIZE;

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

	for (uint32_t id = next_id(set, 0); id != UINT32_MAX; id = next_id(set, from)) {
		add_unchanged(&map, set, from, id);
		add_extent(&map, id, idmap_host_id(set, id), 1);
		from = id + 1;
	}
	add_unchanged(&map, set, from, UINT32_MAX);
	return map;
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
	char *map = NULL;

	for (uint32_t id = next_id(set, 0); id != UINT32_MAX; id = next_id(set, id + 1))
		add_extent(&map, id, idmap_host_id(set, id), 1);
	for (uint32_t from = 0, taken = 0; taken != UINT32_MAX; from = taken + 1) {
		taken = next_taken(set, from);
		add_extent(&map, from, from, taken - from);
	}
	return map;
}
