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

static unsigned count_on_node(struct member *const members[], unsigned count, int node)
{
	unsigned found = 0;

	for (unsigned i = 0; i < count; i++)
		found += members[i]->node == node;
	return found;
}

/* Moves one member forward, and keeps the order of the rest. */
static void move_to_front(struct member *members[], unsigned index)
{
	struct member *member = members[index];

	for (; index; index--)
		members[index] = members[index - 1];
	members[0] = member;
}

static const char *node_text(int node, char text[32])
{
	if (node < 0)
		return "the unknown node";
	(void)snprintf(text, 32, "node %d", node);
	return text;
}

static int sort_by_node(const struct level_rules *rules, struct member *members[], unsigned count)
{
	char text[32];

	for (unsigned slot = 0; slot < count; slot++) {
		unsigned least = slot;
		unsigned found;

		for (unsigned i = slot; i < count; i++)
			if ((unsigned)members[i]->node < (unsigned)members[least]->node)
				least = i;
		move_to_front(members + slot, least - slot);
		found = count_on_node(members, count, members[slot]->node);
		if (!count_suits(rules, found))
			return refuse(
				-EINVAL,
				"per-node placement at level %s needs at least %u members%s on "
				"each "
				"node, and %s has %u; add members there, or place them as given",
				rules->name, rules->least_members, evenness(rules),
				node_text(members[slot]->node, text), found);
	}
	return 0;
}

static int refuse_across(struct member *const members[], unsigned count, int crowded)
{
	unsigned found = count_on_node(members, count, crowded);
	char texts[2][32];
	const char *other = "another node";

	if (crowded < 0 && found == count)
		return refuse(
			-EINVAL,
			"across-nodes placement needs members on different NUMA nodes, and these "
			"are on no known node; use persistent memory, or place them as given");

	for (unsigned i = 0; i < count; i++)
		if (members[i]->node != crowded)
			other = node_text(members[i]->node, texts[1]);
	return refuse(
		-EINVAL,
		"across-nodes placement needs neighbours on different nodes, and %s has %u of the "
		"%u members, so %s is %u short; add members there, or place them as given",
		node_text(crowded, texts[0]), found, count, other, 2 * found - count - 1);
}

/* Each slot goes to the node with the most members left, other than its neighbour's. */
static int alternate_nodes(struct member *members[], unsigned count)
{
	for (unsigned slot = 0; slot < count; slot++) {
		unsigned best = count;
		unsigned most = 0;

		for (unsigned i = slot; i < count; i++) {
			unsigned left =
				count_on_node(members + slot, count - slot, members[i]->node);

			if (left > most && !(slot && members[i]->node == members[slot - 1]->node)) {
				best = i;
				most = left;
			}
		}
		if (best == count)
			return refuse_across(members, count, members[slot]->node);
		move_to_front(members + slot, best - slot);
	}
	return 0;
}

static unsigned zone_member_count(const struct pmraid_create_opts *opts,
				  struct member *const members[], unsigned count)
{
	if (opts->level == PMRAID_LEVEL_LINEAR)
		return 1;
	if (opts->placement == PMRAID_PLACE_PER_NODE)
		return count_on_node(members, count, members[0]->node);
	return count;
}

/* The room for data on a member of this size, in whole units. */
static uint64_t data_bytes_of(uint64_t member_bytes, uint64_t data_offset, uint64_t unit)
{
	member_bytes = min64(member_bytes, MAX_MEMBER_BYTES);
	return round_down(member_bytes - min64(member_bytes, data_offset), unit);
}

static int shape_zone(const struct state *state, struct member *const members[], unsigned count,
		      uint64_t chunk, uint64_t align, struct zone_shape *zone)
{
	const struct level_rules *rules = level_rules(state->level);
	const struct member *smallest = members[0];
	uint64_t unit = max64(align, chunk);

	for (unsigned i = 1; i < count; i++)
		if (members[i]->bytes < smallest->bytes)
			smallest = members[i];
	*zone = (struct zone_shape){
		.layout = rules->layout,
		.groups = rules->width ? count / rules->width : 1,
		.width = rules->width ? rules->width : count,
		.chunk_bytes = chunk,
		.data_offset = round_up(METADATA_BYTES, align),
		.sums_offset = state_has_sums(state) ? SUMS_OFFSET : 0,
	};
	zone->data_bytes = data_bytes_of(smallest->bytes, zone->data_offset, unit);
	/* The table moves the data on, and leaves room for a superblock at the metadata's end. */
	if (state_has_sums(state)) {
		zone->data_offset =
			round_up(max64(METADATA_BYTES, SUMS_OFFSET + zone_sums_bytes(state, zone) +
							       SUPERBLOCK_BYTES),
				 align);
		zone->data_bytes = data_bytes_of(smallest->bytes, zone->data_offset, unit);
	}
	if (zone->data_bytes)
		return 0;
	return refuse(-EINVAL,
		      "%s has no room for %" PRIu64 " MiB of metadata and one %s of %" PRIu64
		      " MiB; use larger members%s",
		      smallest->path, zone->data_offset / MIB,
		      chunk > align ? "chunk" : "aligned page", unit / MIB,
		      chunk > align ? " or a smaller chunk" : "");
}

static int shape_zones(const struct pmraid_create_opts *opts, struct member *const members[],
		       unsigned count, uint64_t chunk, struct state *state)
{
	uint64_t align = HUGE_PAGE_BYTES;
	int rc = 0;

	/* Every zone ends on a boundary that suits all members, so that one map can span them. */
	for (unsigned i = 0; i < count; i++)
		align = max64(align, members[i]->align);
	state->zone_count = 0;
	for (unsigned slot = 0, size; !rc && slot < count; slot += size) {
		size = zone_member_count(opts, members + slot, count - slot);
		rc = shape_zone(state, members + slot, size, chunk, align,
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
	int rc = 0;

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
		rc = sort_by_node(rules, members, count);
	else if (opts->placement == PMRAID_PLACE_ACROSS_NODES)
		rc = alternate_nodes(members, count);
	for (; !rc; chunk *= 2) {
		rc = shape_zones(opts, members, count, chunk, state);
		if (rc || opts->chunk_bytes || !wants_larger_chunk(state, chunk))
			break;
	}
	return rc || !state->page_bytes ? rc : check_fragments_fit(state);
}
