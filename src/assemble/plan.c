/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

/*
 * With this many chunks, a map of a whole level 0 volume takes at most a quarter of a process's
 * mappings.
 */
#define MOST_DEFAULT_CHUNKS 16384

/* With page strips, the default chunk grows until its unused tail is at most this part of it. */
#define MOST_TAIL_SHARE 64

static bool count_suits(const struct level_rules *rules, size_t count)
{
	return count >= rules->least_members && (!rules->width || count % rules->width == 0);
}

static const char *evenness(const struct level_rules *rules)
{
	return rules->width == 2 ? ", an even number" : "";
}

static int check_page_size(const struct level_rules *rules, uint64_t bytes)
{
	if (!rules->parities)
		return refuse(-EINVAL,
			      "page strips spread a page over a parity row, and level %s has no "
			      "parity; choose level 4, 5 or 6, or leave the page size out",
			      rules->name);
	if (!page_size_is_valid(bytes))
		return refuse(-EINVAL,
			      "a page cannot be %" PRIu64
			      " bytes; set page_bytes to a power of two from 512 to 64 KiB",
			      bytes);
	return 0;
}

int plan_check_options(const struct pmraid_create_opts *opts, size_t count)
{
	const struct level_rules *rules = level_rules(opts->level);
	uint64_t chunk = opts->chunk_bytes;

	if (!rules)
		return refuse(-EINVAL, "%s; choose one of PMRAID_LEVEL_*",
			      opts->level ? "the level is unknown" : "no level was given");
	if ((unsigned)opts->placement > PMRAID_PLACE_ACROSS_NODES)
		return refuse(-EINVAL, "the placement is unknown; choose one of PMRAID_PLACE_*");
	if (count > MAX_SLOTS)
		return refuse(-EINVAL, "a volume has at most %d members, and %zu were given",
			      MAX_SLOTS, count);
	if (!count_suits(rules, count))
		return refuse(-EINVAL, "level %s needs at least %u members%s, and %zu %s given",
			      rules->name, rules->least_members, evenness(rules), count,
			      count == 1 ? "was" : "were");
	if (chunk &&
	    (!is_power_of_two(chunk) || chunk < MIN_CHUNK_BYTES || chunk > MAX_CHUNK_BYTES))
		return refuse(-EINVAL,
			      "a chunk cannot be %" PRIu64
			      " bytes; set chunk_bytes to a power of two from 4 KiB to 1 GiB",
			      chunk);
	if (opts->member_bytes &&
	    (opts->member_bytes < MIN_MEMBER_BYTES || opts->member_bytes > MAX_MEMBER_BYTES))
		return refuse(-EINVAL,
			      "a member cannot be %" PRIu64
			      " bytes; set member_bytes to between 32 MiB and 1024 TiB",
			      opts->member_bytes);
	if (opts->limit_bytes && opts->limit_bytes < MIN_MEMBER_BYTES)
		return refuse(
			-EINVAL,
			"a limit of %" PRIu64
			" bytes is below the smallest member; set limit_bytes to 32 MiB or more",
			opts->limit_bytes);
	if (opts->name && !name_is_valid(opts->name))
		return refuse(-EINVAL,
			      "a name is at most %d bytes of UTF-8, without control characters",
			      PMRAID_NAME_BYTES - 1);
	if (opts->flags & PMRAID_CREATE_CHECKSUMS && rules->layout == LAYOUT_PLAIN)
		return refuse(-EINVAL,
			      "level %s cannot have checksums: it has no write log, so a crash "
			      "would part bytes from their checksum, and no other copy to repair "
			      "from; choose level 1, 4, 5, 6 or 10, or leave checksums out",
			      rules->name);
	return opts->page_bytes ? check_page_size(rules, opts->page_bytes) : 0;
}

/* A member on its way to a slot. */
struct seat {
	struct member *member; /* NULL for an empty slot */
	int node;
};

/* An empty slot counts as on the node of the member before it, or else of the first. */
static void take_seats(struct member *const members[], unsigned count, struct seat seats[])
{
	int node = -1;

	for (unsigned i = count; i--;)
		node = members[i] ? members[i]->node : node;
	for (unsigned i = 0; i < count; i++) {
		node = members[i] ? members[i]->node : node;
		seats[i] = (struct seat){ members[i], node };
	}
}

static unsigned count_empty(const struct seat seats[], unsigned count)
{
	unsigned empty = 0;

	for (unsigned i = 0; i < count; i++)
		empty += !seats[i].member;
	return empty;
}

static unsigned count_on_node(const struct seat seats[], unsigned count, int node)
{
	unsigned found = 0;

	for (unsigned i = 0; i < count; i++)
		found += seats[i].node == node;
	return found;
}

/* Moves one member forward, and keeps the order of the rest. */
static void move_to_front(struct seat seats[], unsigned index)
{
	struct seat seat = seats[index];

	for (; index; index--)
		seats[index] = seats[index - 1];
	seats[0] = seat;
}

static const char *node_text(int node, char text[32])
{
	if (node < 0)
		return "the unknown node";
	(void)snprintf(text, 32, "node %d", node);
	return text;
}

static int sort_by_node(const struct level_rules *rules, struct seat seats[], unsigned count)
{
	char text[32];

	for (unsigned slot = 0; slot < count; slot++) {
		unsigned least = slot;
		unsigned found;

		for (unsigned i = slot; i < count; i++)
			if ((unsigned)seats[i].node < (unsigned)seats[least].node)
				least = i;
		move_to_front(seats + slot, least - slot);
		found = count_on_node(seats, count, seats[slot].node);
		if (!count_suits(rules, found))
			return refuse(
				-EINVAL,
				"per-node placement at level %s needs at least %u members%s on "
				"each "
				"node, and %s has %u; add members there, or place them as given",
				rules->name, rules->least_members, evenness(rules),
				node_text(seats[slot].node, text), found);
	}
	return 0;
}

static int refuse_across(const struct seat seats[], unsigned count, int crowded)
{
	unsigned found = count_on_node(seats, count, crowded);
	char texts[2][32];
	const char *other = "another node";

	if (crowded < 0 && found == count)
		return refuse(
			-EINVAL,
			"across-nodes placement needs members on different NUMA nodes, and these "
			"are on no known node; use persistent memory, or place them as given");

	for (unsigned i = 0; i < count; i++)
		if (seats[i].node != crowded)
			other = node_text(seats[i].node, texts[1]);
	return refuse(
		-EINVAL,
		"across-nodes placement needs neighbours on different nodes, and %s has %u of the "
		"%u members, so %s is %u short; add members there, or place them as given",
		node_text(crowded, texts[0]), found, count, other, 2 * found - count - 1);
}

/* Each slot goes to the node with the most members left, other than its neighbour's. */
static int alternate_nodes(struct seat seats[], unsigned count)
{
	if (count_empty(seats, count))
		return refuse(-EINVAL, "across-nodes placement needs each member's node, and an "
				       "empty slot has none; name the members in the order that "
				       "you want, and place them as given");
	for (unsigned slot = 0; slot < count; slot++) {
		unsigned best = count;
		unsigned most = 0;

		for (unsigned i = slot; i < count; i++) {
			unsigned left = count_on_node(seats + slot, count - slot, seats[i].node);

			if (left > most && !(slot && seats[i].node == seats[slot - 1].node)) {
				best = i;
				most = left;
			}
		}
		if (best == count)
			return refuse_across(seats, count, seats[slot].node);
		move_to_front(seats + slot, best - slot);
	}
	return 0;
}

static unsigned zone_member_count(const struct pmraid_create_opts *opts, const struct seat seats[],
				  unsigned count)
{
	if (opts->level == PMRAID_LEVEL_LINEAR)
		return 1;
	if (opts->placement == PMRAID_PLACE_PER_NODE)
		return count_on_node(seats, count, seats[0].node);
	return count;
}

/* The room for data on a member of this size, in whole units. */
static uint64_t data_bytes_of(uint64_t member_bytes, uint64_t data_offset, uint64_t unit)
{
	member_bytes = min64(member_bytes, MAX_MEMBER_BYTES);
	return round_down(member_bytes - min64(member_bytes, data_offset), unit);
}

/* Refuses a zone in which a group has more empty slots than it tolerates. */
static int check_empty(const struct level_rules *rules, const struct seat seats[], unsigned first,
		       unsigned count)
{
	unsigned width = rules->width ? rules->width : count;
	unsigned tolerance = level_tolerance(rules, width);

	for (unsigned slot = first; slot < first + count; slot += width) {
		unsigned empty = count_empty(seats + slot, width);

		if (empty <= tolerance)
			continue;
		if (!tolerance)
			return refuse(-EINVAL,
				      "level %s has no redundancy, so no member can be missing; "
				      "name one for slot %u",
				      rules->name, slot);
		return refuse(-EINVAL,
			      "level %s can do without only %u of the members in slots %u to %u, "
			      "and %u are missing; name %u more there",
			      rules->name, tolerance, slot, slot + width - 1, empty,
			      empty - tolerance);
	}
	return 0;
}

/* The zone's smallest member. check_empty() has seen that it has one. */
static const struct member *smallest_of(const struct seat seats[], unsigned count)
{
	unsigned least = 0;

	for (unsigned i = 1; i < count; i++)
		if (seats[i].member &&
		    (!seats[least].member || seats[i].member->bytes < seats[least].member->bytes))
			least = i;
	return seats[least].member;
}

static int shape_zone(const struct state *state, const struct seat seats[], unsigned count,
		      uint64_t chunk, uint64_t align, uint64_t limit, struct zone_shape *zone)
{
	const struct level_rules *rules = level_rules(state->level);
	const struct member *smallest = smallest_of(seats, count);
	bool limited = limit && limit < smallest->bytes;
	uint64_t bytes = limited ? limit : smallest->bytes;
	uint64_t unit = max64(align, chunk);

	*zone = (struct zone_shape){
		.layout = rules->layout,
		.groups = rules->width ? count / rules->width : 1,
		.width = rules->width ? rules->width : count,
		.chunk_bytes = chunk,
		.data_offset = round_up(METADATA_BYTES, align),
		.sums_offset = state_has_sums(state) ? SUMS_OFFSET : 0,
	};
	zone->data_bytes = data_bytes_of(bytes, zone->data_offset, unit);
	/* The table moves the data on, and leaves room for a superblock at the metadata's end. */
	if (state_has_sums(state)) {
		zone->data_offset =
			round_up(max64(METADATA_BYTES, SUMS_OFFSET + zone_sums_bytes(state, zone) +
							       SUPERBLOCK_BYTES),
				 align);
		zone->data_bytes = data_bytes_of(bytes, zone->data_offset, unit);
	}
	if (zone->data_bytes)
		return 0;
	return refuse(-EINVAL,
		      "%s has no room for %" PRIu64 " MiB of metadata and one %s of %" PRIu64
		      " MiB; use %s%s",
		      limited ? "limit_bytes" : smallest->path, zone->data_offset / MIB,
		      chunk > align ? "chunk" : "aligned page", unit / MIB,
		      limited ? "a larger limit" : "larger members",
		      chunk > align ? " or a smaller chunk" : "");
}

static int shape_zones(const struct pmraid_create_opts *opts, const struct seat seats[],
		       unsigned count, uint64_t chunk, struct state *state)
{
	uint64_t align = HUGE_PAGE_BYTES;
	int rc = 0;

	/* Every zone ends on a boundary that suits all members, so that one map can span them. */
	for (unsigned i = 0; i < count; i++)
		if (seats[i].member)
			align = max64(align, seats[i].member->align);
	state->zone_count = 0;
	for (unsigned slot = 0, size; !rc && slot < count; slot += size) {
		size = zone_member_count(opts, seats + slot, count - slot);
		rc = check_empty(level_rules(opts->level), seats, slot, size);
		if (!rc)
			rc = shape_zone(state, seats + slot, size, chunk, align, opts->limit_bytes,
					&state->zones[state->zone_count++]);
	}
	return rc;
}

static int check_fragments_fit(const struct state *state)
{
	uint64_t largest = 0;
	uint64_t chunk = state->zones[0].chunk_bytes;
	uint64_t enough = chunk;

	for (unsigned zone = 0; zone < state->zone_count; zone++)
		largest = max64(largest, zone_fragment_bytes(state, &state->zones[zone]));
	while (enough < largest)
		enough *= 2;
	if (enough == chunk)
		return 0;
	return refuse(-EINVAL,
		      "a page of %" PRIu64 " KiB takes %" PRIu64
		      " bytes on each member, and a chunk holds only %" PRIu64
		      " KiB; leave the chunk size out, or make it %" PRIu64 " KiB or more",
		      state->page_bytes / KIB, largest, chunk / KIB, enough / KIB);
}

/* Whether a chunk that the caller has left to us should be twice as large. */
static bool wants_larger_chunk(const struct state *state, uint64_t chunk)
{
	if (state->level == PMRAID_LEVEL_0)
		return chunk < MAX_CHUNK_BYTES && state_bytes(state) > chunk * MOST_DEFAULT_CHUNKS;
	for (unsigned i = 0; state->page_bytes && i < state->zone_count; i++) {
		const struct zone_shape *zone = &state->zones[i];
		uint64_t used = zone_pages_per_row(state, zone) * zone_fragment_bytes(state, zone);

		if (chunk - used > chunk / MOST_TAIL_SHARE)
			return true;
	}
	return false;
}

int plan_shape(const struct pmraid_create_opts *opts, struct member *members[], unsigned count,
	       struct state *state)
{
	const struct level_rules *rules = level_rules(opts->level);
	uint64_t chunk = rules->default_chunk && opts->chunk_bytes ? opts->chunk_bytes
								   : rules->default_chunk;
	struct seat seats[MAX_SLOTS] = { 0 };
	int rc = 0;

	take_seats(members, count, seats);
	state->page_bytes = opts->page_bytes;
	if (opts->page_bytes)
		state->features.incompatible |= bit(FEATURE_PAGE_STRIPS);
	if (opts->flags & PMRAID_CREATE_CHECKSUMS)
		state->features.incompatible |= bit(FEATURE_CHECKSUMS);
	state->level = opts->level;
	state->placement = opts->placement;
	state->slot_count = count;
	memcpy(state->areas, default_areas, sizeof(state->areas));
	if (opts->placement == PMRAID_PLACE_PER_NODE)
		rc = sort_by_node(rules, seats, count);
	else if (opts->placement == PMRAID_PLACE_ACROSS_NODES)
		rc = alternate_nodes(seats, count);
	for (unsigned slot = 0; slot < count; slot++)
		members[slot] = seats[slot].member;
	for (; !rc; chunk *= 2) {
		rc = shape_zones(opts, seats, count, chunk, state);
		if (rc || opts->chunk_bytes || !wants_larger_chunk(state, chunk))
			break;
	}
	return rc || !state->page_bytes ? rc : check_fragments_fit(state);
}
