/* SPDX-License-Identifier: BSD-3-Clause */
#include "group/verify.h"

#include <stdlib.h>

/* Only a mirror has members that are not mapped, and its sectors are blocks. */
#define REMOTE_SECTORS 16

uint64_t load_part_of_sector(const struct group *group, const struct member *member,
			     struct span sector, struct span span, char *out)
{
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	struct span part = span_overlap(sector, span);
	uint64_t hash =
		sector_hash(group, bytes, data_at(group, member, sector.offset), sector.len);

	group->key.kernel->load(out + (part.offset - span.offset),
				bytes + (part.offset - sector.offset), part.len);
	return hash;
}

/* Whole sectors and their sums share a round trip. */
static bool load_remote_sectors(const struct group *group, struct member *member, struct span span,
				char *bytes)
{
	uint64_t first = span.offset / BLOCK_BYTES;
	uint64_t sums[REMOTE_SECTORS];
	struct early_load table = member_load_start(member, sum_offset(group, first),
						    span.len / BLOCK_BYTES * SUM_BYTES);
	bool sound = member_load(member, group->data_offset + span.offset, bytes, span.len);

	if (!member_load_finish(&table, sums) || !sound)
		return false;
	for_each_sector (sector, group, span)
		sound &= le64toh(sums[sector.number - first]) ==
			 sum_of(group, 0, sector,
				sector_hash(group, NULL, bytes + (sector.span.offset - span.offset),
					    BLOCK_BYTES));
	return sound;
}

static bool verify_remote(const struct group *group, struct member *member, struct span span,
			  char *out)
{
	struct span wide = sectors_around(group, span);
	char *bytes = malloc(min64(wide.len, REMOTE_SECTORS * BLOCK_BYTES));
	bool sound = bytes;

	for (struct span part = { wide.offset, 0 }; sound && part.offset < span_end(wide);
	     part.offset += part.len) {
		struct span wanted;

		part.len = min64(span_end(wide) - part.offset, REMOTE_SECTORS * BLOCK_BYTES);
		sound = load_remote_sectors(group, member, part, bytes);
		wanted = span_overlap(part, span);
		if (sound && out)
			memcpy(out + (wanted.offset - span.offset),
			       bytes + (wanted.offset - part.offset), wanted.len);
	}
	free(bytes);
	return sound;
}

static bool verify_holder(const struct group *group, const struct member_set *set,
			  unsigned position, struct span span, char *out)
{
	struct member *member = set->holder[position];

	if (unlikely(!member->base))
		return verify_remote(group, member, span, out);
	return verify_mapped(group, member, index_at(group, position, span.offset), span, out);
}

static bool verify_each(const struct group *group, const struct member_set *set, uint64_t positions,
			struct span span)
{
	unsigned position;

	for_each_bit (position, positions)
		if (!verify_holder(group, set, position, span, NULL))
			return false;
	return true;
}

uint64_t first_chunks(const struct group *group, uint64_t positions, uint64_t offset,
		      unsigned count)
{
	unsigned first =
		group->parities ? first_data_position(group, offset >> group->row_shift) : 0;
	uint64_t chosen = 0;

	for (unsigned index = 0; index < group->width && count_bits(chosen) < count; index++)
		chosen |= positions & bit(wrap(group, first + index));
	return chosen;
}

bool verify_fetch(const struct group *group, const struct member_set *set, uint64_t usable,
		  unsigned position, struct span span, char *out)
{
	if (unlikely(set->remote) && usable & set->local)
		usable &= set->local;
	if (likely(usable & bit(position)))
		return verify_holder(group, set, position, span, out);
	if (!is_enough(group, usable))
		return false;
	if (!group->parities)
		return verify_holder(group, set, lowest_bit(usable), span, out);
	usable = first_chunks(group, usable, span.offset, group->data_members);
	/* The sources are verified after their use, so that a stray store cannot come in between.
	 */
	return group->ops->compute(group, set, usable, position, span, out) &&
	       verify_each(group, set, usable, span);
}

struct verifying {
	const struct group *group;
	const struct member_set *set;
	uint64_t positions;
	struct span span;
	bool sound;
};

static void verify_guarded(void *arg)
{
	struct verifying *job = arg;

	job->sound = verify_each(job->group, job->set, job->positions, job->span);
}

bool verify_holders(const struct group *group, const struct member_set *set, uint64_t positions,
		    struct span span)
{
	struct verifying job = { group, set, positions, span, false };
	struct fault fault;

	return !(positions & ~span_usable(group, set, sectors_around(group, span))) &&
	       guard_run(set->all, set->count, verify_guarded, &job, &fault) && job.sound;
}
